#include "yoke/staging/row_distribution.hpp"

#include <algorithm>
#include <numeric>

#include "yoke/parts/redistribution.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/ordering/host_order.hpp"
#include "yoke/sparse/ordering/partition.hpp"

namespace yoke {
namespace {

/// Calls visit(array of `from`, the same array of `to`) for each that is given.
template <class Visit>
void for_each_array(const HostSystem& from, HostSystem& to, const Visit& visit) {
  for (const auto member :
       {&Hints::coordinates, &Hints::near_nullspace, &Hints::nullspace, &Hints::edges}) {
    if (to.*member) visit(*(from.*member), *(to.*member));
  }
}

std::int64_t bytes_of(const HostSystem& system) {
  std::size_t numbers = system.matrix.row_starts.size() + system.matrix.values.size();
  for (const auto* array :
       {&system.coordinates, &system.near_nullspace, &system.nullspace, &system.edges}) {
    if (*array) numbers += (*array)->values.size();
  }
  return static_cast<std::int64_t>(numbers * sizeof(double) +
                                   system.matrix.entries() * sizeof(Index));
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

}  // namespace

RowDistribution::RowDistribution(const HostSystem& given, const RanksPtr& ranks, Device& cpu,
                                 GlobalIndex wanted_block)
    : given_(given),
      shape_(shape_of(given, *ranks)),
      given_layout_(std::make_shared<Layout>(std::vector{&cpu},
                                             std::vector{scalar_size(given.matrix).rows}, ranks)),
      layout_(given_layout_),
      peak_bytes_(bytes_of(given)) {
  if (given.matrix.rows == 0) own_ = blank_system(shape_, 0);
  const bool is_sampled = shape_.block_size == 0 && shape_.entry_size == 1;
  block_ = is_sampled              ? sample_block_size(system().matrix, *given_layout_)
           : shape_.block_size > 0 ? shape_.block_size
                                   : shape_.entry_size;
  if (is_sampled && block_ == 1)
    padded_block_ = sample_padded_block_size(system().matrix, *given_layout_);
  step_ = std::lcm(std::lcm(block_, padded_block_), shape_.entry_size);
  const GlobalIndex both = std::lcm(step_, wanted_block);
  if (both <= shape_.rows && given_layout_->divides_into(static_cast<int>(both))) {
    step_ = static_cast<int>(both);
  }
}

void RowDistribution::partition(const std::vector<double>& shares) {
  Ranks& ranks = layout_->ranks();
  std::vector<double> rows(shares.size());
  if (given_.matrix.rows > 0 && order_.empty()) {
    Stopwatch watch;
    Partition found = yoke::partition(given_.matrix, shares, cutting_step(), ranks.size() > 1);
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
  adopt(local_order(given_.matrix, cutting_step()));
  reordering_seconds_ += watch.lap();
  return !order_.empty();
}

void RowDistribution::adopt(std::vector<Index> order) {
  order_ = std::move(order);
  if (order_.empty()) return;
  HostSystem next = blank_system(shape_, given_layout_->rows(0));
  next.matrix = permuted_matrix();
  for_each_array(given_, next,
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
  move_matrix(system().matrix, *layout_, next.matrix, *after);
  for_each_array(system(), next, [&](const HostArray& from, HostArray& to) {
    const int width = next.coordinates && &to == &*next.coordinates ? block_ : 1;
    move_array(from, *layout_->narrowed(width), to, *after->narrowed(width));
  });
  replace(std::move(next));
  layout_ = after;
}

void RowDistribution::replace(HostSystem next) {
  peak_bytes_ =
      std::max(peak_bytes_, bytes_of(given_) + (own_ ? bytes_of(*own_) : 0) + bytes_of(next));
  own_ = std::move(next);
}

HostMatrix RowDistribution::permuted_matrix() const {
  return permuted(given_.matrix, order_, cutting_step(), as_host(layout_->device(0)).threads());
}

void RowDistribution::renew_values() {
  const HostMatrix ordered = order_.empty() ? HostMatrix() : permuted_matrix();
  if (layout_ != given_layout_) {
    move_matrix(order_.empty() ? given_.matrix : ordered, *given_layout_, own_->matrix, *layout_);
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
