#include "yoke/staging/row_distribution.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "yoke/parts/redistribution.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/ordering/host_order.hpp"
#include "yoke/sparse/ordering/partition.hpp"

namespace yoke {
namespace {

constexpr std::array moving_arrays{&Hints::coordinates, &Hints::near_nullspace, &Hints::nullspace,
                                   &Hints::fields, &Hints::edges};

/// Calls visit(array of `from`, the same array of `to`) for each that is given.
template <class Visit>
void for_each_array(const Hints& from, Hints& to, const Visit& visit) {
  for (const auto member : moving_arrays) {
    if (to.*member) visit(*(from.*member), *(to.*member));
  }
}

std::int64_t bytes_of(const HostMatrix& matrix, const Hints& hints) {
  std::size_t numbers = matrix.row_starts.size() + matrix.values.size();
  for (const auto member : moving_arrays) {
    if (hints.*member) numbers += (hints.*member)->values.size();
  }
  return static_cast<std::int64_t>(numbers * sizeof(double) + matrix.entries() * sizeof(Index));
}

/// Calls copy(new place, old place) for each value of an array whose nodes are put in `order`.
template <class Copy>
void for_each_move(const HostArray& array, const std::vector<Index>& order, const Copy& copy) {
  const RowOrder rows{order.data(), static_cast<int>(array.rows / order.size())};
  for (std::size_t column = 0; column < array.values.size(); column += array.rows) {
    for (Index row = 0; row < array.rows; ++row) copy(column + row, column + rows.given(row));
  }
}

HostArray reordered(const HostArray& from, const std::vector<Index>& order) {
  HostArray to = blank_array(from.rows, from.columns);
  for_each_move(from, order,
                [&](std::size_t now, std::size_t old) { to.values[now] = from.values[old]; });
  return to;
}

/// One side of a shipment of values that belong to rows. Row i's values start at `start_of(i)`.
template <class T, class StartOf>
std::vector<Parcel> parcels(const T* values, const Layout& own, const Layout& other,
                            const StartOf& start_of) {
  std::vector<Parcel> list;
  for (const SharedRows& shared : shared_rows(own, other)) {
    const GlobalIndex first = start_of(shared.offset);
    list.push_back({other.rank_of(shared.piece), &own.device(0), const_cast<T*>(values) + first,
                    (start_of(shared.offset + shared.rows) - first) * sizeof(T)});
  }
  return list;
}

template <class T>
void move_values(const T* from, const Layout& before, T* to, const Layout& after) {
  const auto itself = [](Index row) { return row; };
  Shipment(before.ranks(), parcels(from, before, after, itself), parcels(to, after, before, itself))
      .finish();
}

void move_array(const HostArray& from, const Layout& before, HostArray& to, const Layout& after) {
  for (std::size_t c = 0; c < static_cast<std::size_t>(to.columns); ++c) {
    move_values(from.values.data() + c * from.rows, before, to.values.data() + c * to.rows, after);
  }
}

void move_matrix(const HostMatrix& from, const Layout& rows_before, HostMatrix& to,
                 const Layout& rows_after) {
  const Layout before = *rows_before.narrowed(to.block_size);
  const Layout after = *rows_after.narrowed(to.block_size);
  std::vector<GlobalIndex> lengths(from.row_starts.size());
  std::adjacent_difference(from.row_starts.begin(), from.row_starts.end(), lengths.begin());
  to.row_starts.assign(to.rows + 1, 0);
  move_values(lengths.data() + 1, before, to.row_starts.data() + 1, after);
  std::partial_sum(to.row_starts.begin(), to.row_starts.end(), to.row_starts.begin());
  const auto move_entries = [&](const auto& source, auto& target, int each) {
    target.resize(to.entries() * each);
    Shipment(
        before.ranks(),
        parcels(source.data(), before, after,
                [&](Index row) { return from.row_starts[row] * each; }),
        parcels(target.data(), after, before, [&](Index row) { return to.row_starts[row] * each; }))
        .finish();
  };
  move_entries(from.column_of, to.column_of, 1);
  move_entries(from.values, to.values, to.block_values());
}

HostMatrix leading_pattern(const HostMatrix& matrix, Index size) {
  HostMatrix lead;
  lead.rows = lead.columns = size;
  for (Index row = 0; row < size; ++row) {
    std::copy_if(matrix.column_of.begin() + matrix.row_starts[row],
                 matrix.column_of.begin() + matrix.row_starts[row + 1],
                 std::back_inserter(lead.column_of), [&](Index column) { return column < size; });
    lead.row_starts.push_back(std::ssize(lead.column_of));
  }
  return lead;
}

/// Calls find(matrix, rows of a node). The wells that follow a reservoir's cells leave a remainder
/// of rows, so that its cells are no nodes. They are kept whole all the same, and the rest stays
/// last.
template <class Find>
Partition with_whole_cells(const HostMatrix& matrix, int step, Device& cpu, const Find& find) {
  Partition found = find(matrix, step);
  // The search for cells takes milliseconds, which would show on a GPU.
  if (found.order.empty() || step > 1 || matrix.block_size > 1) return found;
  constexpr Index multiple_of_all_sizes = 840;
  const Layout divisible({&cpu}, {matrix.rows - matrix.rows % multiple_of_all_sizes});
  const int cell = divisible.total() > 0 ? sample_padded_block_size(matrix, divisible) : 1;
  const Index remainder = matrix.rows % cell;
  if (remainder == 0) return found;
  found = find(leading_pattern(matrix, matrix.rows - remainder), cell);
  if (!found.rows.empty()) found.rows.back() += remainder;
  if (found.order.empty()) return found;
  std::vector<Index> order(matrix.rows);
  std::iota(order.begin(), order.end(), 0);
  const RowOrder cells{found.order.data(), cell};
  for (Index row = 0; row < matrix.rows - remainder; ++row) order[row] = cells.given(row);
  return {std::move(order), std::move(found.rows)};
}

}  // namespace

RowDistribution::RowDistribution(const HostMatrix& matrix, const Hints& hints,
                                 const RanksPtr& ranks, Device& cpu, GlobalIndex wanted_block)
    : given_matrix_(matrix),
      given_hints_(hints),
      shape_(shape_of(hints, scalar_size(matrix), *ranks)),
      given_layout_(std::make_shared<Layout>(std::vector{&cpu},
                                             std::vector{scalar_size(matrix).rows}, ranks)),
      layout_(given_layout_),
      peak_bytes_(bytes_of(matrix, hints)) {
  if (matrix.rows == 0) own_ = blank_system(shape_, 0);
  const bool is_sampled = shape_.block_size == 0 && shape_.entry_size == 1;
  block_ = is_sampled              ? sample_block_size(this->matrix(), *given_layout_)
           : shape_.block_size > 0 ? shape_.block_size
                                   : shape_.entry_size;
  if (is_sampled && block_ == 1)
    padded_block_ = sample_padded_block_size(this->matrix(), *given_layout_);
  step_ = std::lcm(std::lcm(block_, padded_block_), shape_.entry_size);
  const GlobalIndex both = std::lcm(step_, wanted_block);
  if (both <= shape_.rows && given_layout_->divides_into(static_cast<int>(both))) {
    step_ = static_cast<int>(both);
  }
}

void RowDistribution::partition(const std::vector<double>& shares) {
  Ranks& ranks = layout_->ranks();
  std::vector<double> rows(shares.size());
  if (given_matrix_.rows > 0 && order_.empty()) {
    Stopwatch watch;
    Partition found =
        with_whole_cells(given_matrix_, cutting_step(), layout_->device(0),
                         [&](const HostMatrix& matrix, int block) {
                           return yoke::partition(matrix, shares, block, ranks.size() > 1);
                         });
    std::ranges::transform(found.rows, rows.begin(),
                           [&](Index count) { return count * shape_.entry_size; });
    adopt(std::move(found.order));
    reordering_seconds_ += watch.lap();
  }
  if (ranks.size() == 1) return;
  ranks.reduce(rows, ranks.size());
  move_to(static_cast<Index>(rows[ranks.rank()]));
}

bool RowDistribution::reorder_for_locality() {
  if (!order_.empty()) return false;
  Stopwatch watch;
  const auto find = [](const HostMatrix& matrix, int block) {
    return Partition{local_order(matrix, block), {}};
  };
  adopt(with_whole_cells(given_matrix_, cutting_step(), layout_->device(0), find).order);
  reordering_seconds_ += watch.lap();
  return !order_.empty();
}

void RowDistribution::adopt(std::vector<Index> order) {
  order_ = std::move(order);
  if (order_.empty()) return;
  HostSystem next = blank_system(shape_, given_layout_->rows(0));
  next.matrix = permuted_matrix();
  for_each_array(given_hints_, next,
                 [&](const HostArray& from, HostArray& to) { to = reordered(from, order_); });
  replace(std::move(next));
}

void RowDistribution::send_rows_to(int owner) {
  Ranks& ranks = layout_->ranks();
  if (!ranks.any(owner != ranks.rank())) return;
  std::vector<double> rows(ranks.size());
  rows[owner] = layout_->rows(0);
  ranks.reduce(rows, ranks.size());
  move_to(static_cast<Index>(rows[ranks.rank()]));
}

void RowDistribution::move_to(Index rows) {
  const LayoutPtr after = layout_->with_rows({rows});
  HostSystem next = blank_system(shape_, rows);
  move_matrix(matrix(), *layout_, next.matrix, *after);
  for_each_array(hints(), next, [&](const HostArray& from, HostArray& to) {
    const int width = next.coordinates && &to == &*next.coordinates ? shape_.rows_per_position : 1;
    move_array(from, *layout_->narrowed(width), to, *after->narrowed(width));
  });
  replace(std::move(next));
  layout_ = after;
}

void RowDistribution::replace(HostSystem next) {
  peak_bytes_ = std::max(peak_bytes_, bytes_of(given_matrix_, given_hints_) +
                                          (own_ ? bytes_of(own_->matrix, *own_) : 0) +
                                          bytes_of(next.matrix, next));
  own_ = std::move(next);
}

HostMatrix RowDistribution::permuted_matrix() const {
  return permuted(given_matrix_, order_, cutting_step(), as_host(layout_->device(0)).threads());
}

void RowDistribution::renew_values() {
  const HostMatrix ordered = order_.empty() ? HostMatrix() : permuted_matrix();
  if (layout_ != given_layout_) {
    move_matrix(order_.empty() ? given_matrix_ : ordered, *given_layout_, own_->matrix, *layout_);
  } else if (!order_.empty()) {
    std::copy(ordered.values.begin(), ordered.values.end(), own_->matrix.values.begin());
  }
}

std::optional<std::vector<Index>> RowDistribution::given_rows() const {
  if (!layout_->ranks().any(!order_.empty())) return std::nullopt;
  HostArray numbers = blank_array(given_layout_->rows(0), 1);
  std::iota(numbers.values.begin(), numbers.values.end(), 0);
  numbers = bring(std::move(numbers));
  return std::vector<Index>(numbers.values.begin(), numbers.values.end());
}

std::optional<RowOrder> RowDistribution::order_on_rank() const {
  if (layout_ != given_layout_ || order_.empty()) return std::nullopt;
  return RowOrder{order_.data(), step_};
}

HostArray RowDistribution::bring(HostArray given) const {
  if (!order_.empty()) given = reordered(given, order_);
  if (layout_ == given_layout_) return given;
  HostArray moved = blank_array(layout_->rows(0), given.columns);
  move_array(given, *given_layout_, moved, *layout_);
  return moved;
}

HostArray RowDistribution::take_back(HostArray x) const {
  const auto blank = [&] { return blank_array(given_layout_->rows(0), x.columns); };
  if (layout_ != given_layout_) {
    HostArray moved = blank();
    move_array(x, *layout_, moved, *given_layout_);
    x = std::move(moved);
  }
  if (order_.empty()) return x;
  HostArray ordered = blank();
  for_each_move(x, order_,
                [&](std::size_t now, std::size_t old) { ordered.values[old] = x.values[now]; });
  return ordered;
}

}  // namespace yoke
