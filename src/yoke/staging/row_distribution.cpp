#include "yoke/staging/row_distribution.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "yoke/parts/stopwatch.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/ordering/clusters.hpp"
#include "yoke/sparse/ordering/host_order.hpp"
#include "yoke/sparse/ordering/partition.hpp"
#include "yoke/staging/host_moves.hpp"

namespace yoke {
namespace {

// Up to here, what a rank has beyond its share costs less than a move.
constexpr double harmless_imbalance = 1.1;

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

/// An order of cells as one of their `rows`. The last cell may be short, and is in the last place.
std::vector<Index> order_of_rows(const std::vector<Index>& cells, int cell, Index rows) {
  std::vector<Index> order(rows);
  const RowOrder of_rows{cells.data(), cell};
  for (Index row = 0; row < rows; ++row) order[row] = of_rows.given(row);
  return order;
}

/// Calls find(matrix, rows of a node). Cells before a remainder are kept whole, and that stays
/// last.
template <class Find>
Partition with_whole_cells(const HostMatrix& matrix, int step, Device& cpu, const Find& find) {
  Partition found = find(matrix, step);
  // The search for cells takes milliseconds, which would show on a GPU.
  if (found.order.empty() || step > 1 || matrix.block_size > 1) return found;
  const int cell = cell_before_remainder(matrix, Layout({&cpu}, {matrix.rows}));
  const Index remainder = matrix.rows % cell;
  if (remainder == 0) return found;
  found = find(leading_pattern(matrix, matrix.rows - remainder), cell);
  if (!found.rows.empty()) found.rows.back() += remainder;
  if (found.order.empty()) return found;
  found.order.push_back(matrix.rows / cell);
  return {order_of_rows(found.order, cell, matrix.rows), std::move(found.rows)};
}

/// Collective: the same moves for single rows. The last cell of all is short, and stays last.
Migration migration_of_rows(Migration cells, int cell, const LayoutPtr& rows) {
  std::vector<Route::Run> runs = cells.route.widened(cell).outgoing();
  if (!runs.empty()) runs.back().count = rows->rows(0) - runs.back().offset;
  Route route(rows, rows, std::move(runs));
  std::vector<Index> arrivals = order_of_rows(cells.arrivals, cell, route.arriving(0));
  return {order_of_rows(cells.departures, cell, rows->rows(0)), std::move(route),
          std::move(arrivals), std::move(cells.new_columns)};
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

void RowDistribution::repartition(const std::vector<double>& shares) {
  Stopwatch watch;
  const LayoutPtr rows = given_layout_->narrowed(shape_.entry_size);
  const int cell = step_ == 1 ? cell_before_remainder(given_matrix_, *rows) : 1;
  std::optional<Migration> moves;
  if (std::ranges::count(shares, 0.0) + 1 < std::ssize(shares))
    moves = partition_by_clusters(given_matrix_, *rows, cutting_step() * cell, shares);
  if (!moves) return rebalance(shares);
  if (cell > 1) moves = migration_of_rows(std::move(*moves), cell, rows);

  adopt(std::move(moves->departures), moves->new_columns.data());
  moves->new_columns = std::vector<Index>();
  reordering_seconds_ += watch.lap();
  move_along(std::move(moves->route));
  watch.lap();
  arrivals_ = std::move(moves->arrivals);
  if (!arrivals_.empty()) reorder(matrix(), hints(), arrivals_, matrix().column_of.data());
  reordering_seconds_ += watch.lap();
}

void RowDistribution::rebalance(const std::vector<double>& shares) {
  Ranks& ranks = layout_->ranks();
  const HostMatrix& own = given_matrix_;
  const std::vector<double> weights = ranks.gather(static_cast<double>(own.entries() + own.rows));
  const double unit =
      std::reduce(weights.begin(), weights.end()) / std::reduce(shares.begin(), shares.end());
  if (!ranks.any(weights[ranks.rank()] > harmless_imbalance * unit * shares[ranks.rank()])) return;
  // How much of this rank's weight falls into the range of each.
  std::vector<double> overlaps;
  double begin = -std::reduce(weights.begin(), weights.begin() + ranks.rank());
  for (const double share : shares) {
    const double end = begin + unit * share;
    overlaps.push_back(std::max(0.0, std::min(end, weights[ranks.rank()]) - std::max(begin, 0.0)));
    begin = end;
  }
  std::vector<double> rows(shares.size());
  if (own.rows > 0)
    std::ranges::copy(cut_rows(own, 0, own.rows, overlaps, cutting_step()), rows.begin());
  ranks.reduce(rows, ranks.size());
  move_to(static_cast<Index>(rows[ranks.rank()]) * shape_.entry_size);
}

bool RowDistribution::reorder_for_locality() {
  if (!order_.empty()) return false;
  Stopwatch watch;
  const auto find = [this](const HostMatrix& matrix, int block) {
    return Partition{local_order(matrix, block, threads()), {}};
  };
  adopt(with_whole_cells(given_matrix_, cutting_step(), layout_->device(0), find).order);
  reordering_seconds_ += watch.lap();
  return !order_.empty();
}

void RowDistribution::adopt(std::vector<Index> order, const Index* new_columns) {
  order_ = std::move(order);
  if (!order_.empty()) reorder(given_matrix_, given_hints_, order_, new_columns);
}

void RowDistribution::reorder(const HostMatrix& matrix, const Hints& hints,
                              const std::vector<Index>& order, const Index* new_columns) {
  HostSystem next = blank_system(shape_, 0);
  next.matrix = permuted(matrix, order, cutting_step(), threads(), new_columns);
  for_each_array(hints, next,
                 [&](const HostArray& from, HostArray& to) { to = reordered(from, order); });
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
  move_along(Route(layout_->narrowed(step_), layout_->with_rows({rows / step_})));
}

void RowDistribution::move_along(Route route) {
  HostSystem next = blank_system(shape_, 0);
  move_matrix(matrix(), route, cutting_step(), next.matrix);
  for_each_array(hints(), next, [&](const HostArray& from, HostArray& to) {
    // What a rank with no rows has given is ignored.
    const HostArray none = blank_array(0, to.columns);
    const int width = next.coordinates && &to == &*next.coordinates ? shape_.rows_per_position : 1;
    to = moved(from.rows > 0 ? from : none, route, step_ / width);
  });
  replace(std::move(next));
  layout_ = layout_->with_rows({route.arriving(0) * step_});
  route_ = std::move(route);
}

void RowDistribution::replace(HostSystem next) {
  peak_bytes_ = std::max(peak_bytes_, bytes_of(given_matrix_, given_hints_) +
                                          (own_ ? bytes_of(own_->matrix, *own_) : 0) +
                                          bytes_of(next.matrix, next));
  own_ = std::move(next);
}

void RowDistribution::renew_values() {
  const HostMatrix ordered =
      order_.empty() ? HostMatrix() : permuted(given_matrix_, order_, cutting_step(), threads());
  if (route_) {
    move_matrix(order_.empty() ? given_matrix_ : ordered, *route_, cutting_step(), own_->matrix);
  } else if (!order_.empty()) {
    std::copy(ordered.values.begin(), ordered.values.end(), own_->matrix.values.begin());
  }
}

std::optional<std::vector<Index>> RowDistribution::given_rows() const {
  if (!layout_->ranks().any(!order_.empty())) return std::nullopt;
  HostArray numbers = blank_array(given_layout_->rows(0), 1);
  std::iota(numbers.values.begin(), numbers.values.end(), given_layout_->first(0));
  numbers = bring(std::move(numbers));
  return std::vector<Index>(numbers.values.begin(), numbers.values.end());
}

std::optional<RowOrder> RowDistribution::order_on_rank() const {
  if (route_ || order_.empty()) return std::nullopt;
  return RowOrder{order_.data(), step_};
}

HostArray RowDistribution::bring(HostArray given) const {
  if (!order_.empty()) given = reordered(given, order_);
  if (route_) given = moved(given, *route_, step_);
  if (!arrivals_.empty()) given = reordered(given, arrivals_);
  return given;
}

HostArray RowDistribution::take_back(HostArray x) const {
  if (!arrivals_.empty()) x = restored(x, arrivals_);
  if (route_) x = moved(x, route_->reversed(), step_);
  if (!order_.empty()) x = restored(x, order_);
  return x;
}

}  // namespace yoke
