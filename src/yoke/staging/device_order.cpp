#include "yoke/staging/device_order.hpp"

#include "yoke/parts/redistribution.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/distribution/transfer.hpp"
#include "yoke/sparse/ordering/ordering.hpp"
#include "yoke/sparse/ordering/permutation.hpp"
#include "yoke/staging/staging_kernels.hpp"

namespace yoke {
namespace {

// With fewer, the fronts of the search take longer than a better order saves.
constexpr GlobalIndex least_nodes_for_locality = 1 << 19;
// A mesh that is numbered as refinement left it loses less, so it must be larger.
constexpr GlobalIndex least_refined_nodes = 1 << 21;

bool is_shuffled(Scatter scatter) { return scatter.unshared > 0.6; }

/// Fields that are stored one after the other are remote too, but their reads follow each other.
bool is_as_refined(Scatter scatter) { return scatter.unshared > 0.2 && scatter.remote > 0.3; }

CallerArray as_array(const Vector<double>& x) {
  return {const_cast<double*>(x[0]), x.layout()->rows(0), 1};
}

}  // namespace

bool DeviceOrder::fits(const HostMatrix& matrix, const Device& gpu) {
  const double bytes_per_entry = 2.0 * sizeof(double) * matrix.block_values() + 4 * sizeof(Index);
  const auto entries = static_cast<double>(matrix.entries());
  return entries < 0x1p30 && bytes_per_entry * entries + 32.0 * matrix.rows < gpu.available_bytes();
}

std::optional<DeviceOrder> DeviceOrder::reorder(DeviceProblem& problem, int step, Aim aim,
                                                const Plan& plan, const RanksPtr& ranks) {
  const LayoutPtr given_rows = problem.matrix.rows();
  Scatter scatter;
  if (aim == Aim::locality) {
    const GlobalIndex nodes = given_rows->total() / step;
    if (nodes < least_nodes_for_locality) return std::nullopt;
    scatter = scatter_of(problem.matrix, step);
    if (!is_shuffled(scatter) && !(nodes >= least_refined_nodes && is_as_refined(scatter)))
      return std::nullopt;
  }
  if (step * problem.matrix.block_rows() == 1 && cell_before_remainder(problem.matrix) > 1)
    return std::nullopt;
  DeviceOrder order(problem.matrix.scalar_rows(),
                    reverse_cuthill_mckee(*problem.matrix.pattern(), 0, step));
  Permutation permutation(problem.matrix, order.order_of(*given_rows));
  if (!permutation.is_affordable()) return std::nullopt;
  if (aim == Aim::locality && permutation.scatter().unshared > 0.7 * scatter.unshared)
    return std::nullopt;

  const Index count = given_rows->rows(0);
  const LayoutPtr rows =
      plan.lay_out(RowProfile{count, permutation.starts(), 0, count}, step, ranks);
  problem.matrix = {};
  problem.matrix = std::move(permutation).finish(rows);
  const LayoutPtr& scalar_rows = problem.matrix.scalar_rows();
  for (Columns* hint :
       {&problem.coordinates, &problem.near_nullspace, &problem.nullspace, &problem.fields}) {
    for (Vector<double>& column : *hint) {
      const auto width = static_cast<int>(scalar_rows->total() / column.layout()->total());
      column = order.bring(column, width > 1 ? scalar_rows->narrowed(width) : scalar_rows);
    }
  }
  return order;
}

std::vector<Index> DeviceOrder::given_numbers() const {
  const std::vector<Index> nodes = nodes_.to_host();
  const RowOrder order{nodes.data(), order_of(*given_rows_).node_rows};
  std::vector<Index> numbers(given_rows_->total());
  for (Index row = 0; row < std::ssize(numbers); ++row) numbers[row] = order.given(row);
  return numbers;
}

Vector<double> DeviceOrder::bring(const Vector<double>& given, const LayoutPtr& rows) const {
  const Layout& whole = *given.layout();
  Vector<double> ordered(given.layout());
  launch(whole.device(0), whole.rows(0),
         ReadColumn{as_array(given), 0, ordered[0], order_of(whole)});
  Vector<double> in_parts(rows);
  redistribute(ordered, in_parts);
  return in_parts;
}

Vector<double> DeviceOrder::take_back(const Vector<double>& x) const {
  Vector<double> ordered(given_rows_);
  redistribute(x, ordered);
  Vector<double> given(given_rows_);
  launch(given_rows_->device(0), given_rows_->rows(0),
         WriteColumn{as_array(given), 0, ordered[0], order_of(*given_rows_)});
  return given;
}

/// Solvers share the matrix's arrays, so the values are written in place.
void DeviceOrder::renew(const HostMatrix& given, Matrix<double>& reordered) const {
  const LayoutPtr whole = given_rows_->narrowed(given.block_size);
  const Matrix<double> fresh =
      Permutation(upload(given, whole, whole), order_of(*whole)).finish(reordered.rows());
  for (int p = 0; p < fresh.parts(); ++p) {
    copy_values(fresh.device(p), reordered.values_to_renew(p), fresh[p].values,
                std::size_t(fresh[p].entries) * fresh.block_values());
  }
}

}  // namespace yoke
