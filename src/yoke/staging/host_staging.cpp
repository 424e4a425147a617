#include "yoke/staging/host_staging.hpp"

#include <algorithm>
#include <numeric>

#include "yoke/core/host_memory.hpp"
#include "yoke/methods/unused_keys.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/placement/cost_model.hpp"
#include "yoke/sparse/distribution/transfer.hpp"

namespace yoke {
namespace {

/// Whether Yoke chooses the smoothers, so that nothing asked for depends on the order of rows.
bool leaves_order_open(const SolverSettings& solver) {
  if (solver.preconditioner) return leaves_order_open(*solver.preconditioner);
  return may_use_multigrid(solver) && !solver.smoother;
}

SystemSize size_of(const HostMatrix& matrix) {
  return {1.0 * scalar_size(matrix).rows, 1.0 * scalar_size(matrix).entries};
}
SystemSize size_of(const Shape& shape) { return {1.0 * shape.rows, 1.0 * shape.entries}; }

}  // namespace

GlobalIndex common_block(const SolverSettings& solver) {
  const GlobalIndex own = solver.block_size.value_or(1);
  const GlobalIndex inner = solver.preconditioner ? common_block(*solver.preconditioner) : 1;
  return std::min<GlobalIndex>(std::lcm(own, inner), GlobalIndex{1} << 31);
}

HostStaging::HostStaging(const HostMatrix& matrix, Hints hints, const Settings& settings,
                         const RunOptions& options, bool is_reused)
    : ranks_(options.ranks),
      hints_(std::move(hints)),
      given_rows_(scalar_size(matrix).rows),
      device_plan_(size_of(shape_of(hints_, scalar_size(matrix), *ranks_)), settings, options,
                   is_reused),
      distribution_(matrix, hints_, ranks_, device_plan_.hardware().cpu(),
                    common_block(without_unused_keys(settings.solver))) {
  Stopwatch watch;
  distribute_rows(settings, options.may_repartition);
  setup_seconds_ = ranks_->max(distribution_.reordering_seconds());
  upload_seconds_ = std::max(0.0, watch.lap() - setup_seconds_);
  device_plan_.settle(size_of(distribution_.matrix()), distribution_.peak_bytes());
}

void HostStaging::distribute_rows(const Settings& settings, bool may_repartition) {
  Hardware& hardware = device_plan_.hardware();
  if (ranks_->size() == 1) {
    const Plan plan = device_plan_.draft(size_of(distribution_.matrix()));
    distribution_.partition(plan.shares());
    is_reordered_ =
        plan.is_cpu_alone() && may_reorder(settings) && distribution_.reorder_for_locality();
    return;
  }
  if (distribution_.shape().holders == 1)
    return distribution_.partition(hardware.rank_weights(*ranks_));
  if (may_repartition) return distribution_.repartition(hardware.rank_weights(*ranks_));
  distribution_.send_rows_to(hardware.host_rank());
}

bool HostStaging::may_reorder(const Settings& settings) const {
  const double bytes =
      distribution_.peak_bytes() + bytes_needed(size_of(distribution_.matrix()), true);
  return settings.placement.reorder.value_or(2 * bytes < host_memory_bytes() &&
                                             leaves_order_open(settings.solver));
}

DeviceProblem HostStaging::upload() {
  const HostMatrix& matrix = distribution_.matrix();
  const LayoutPtr rows = device_plan_.plan().lay_out(matrix, distribution_.first_row(),
                                                     distribution_.cutting_step(), ranks_);
  DeviceProblem problem =
      with_hints(yoke::upload(matrix, rows, rows), distribution_.hints(), distribution_.block());
  problem.padded_block_size = distribution_.padded_block();
  problem.given_rows = [this] { return distribution_.given_rows(); };
  problem.placer = device_plan_.plan().level_placer(*ranks_);
  return problem;
}

void HostStaging::renew(Matrix<double>* uploaded) {
  distribution_.renew_values();
  if (uploaded != nullptr) upload_values(distribution_.matrix(), *uploaded);
}

bool HostStaging::attempt(const std::function<void()>& work, const std::function<void()>& release) {
  Stopwatch watch;
  if (device_plan_.attempt(work, release)) return true;
  if (ranks_->size() == 1) distribution_.partition(device_plan_.plan().shares());
  setup_seconds_ += watch.lap();
  return false;
}

void HostStaging::describe(const Layout& rows, std::int64_t vector_bytes, Report& report) {
  report.rows = distribution_.shape().rows;
  report.entries = distribution_.shape().entries;
  report.upload_seconds += std::exchange(upload_seconds_, 0);
  report.setup_seconds += std::exchange(setup_seconds_, 0);
  device_plan_.describe(rows, distribution_.peak_bytes() + vector_bytes, report);
  // `auto` may have ended with a method that would keep the order, if it were named.
  if (is_reordered_) report.settings.placement.reorder = true;
}

}  // namespace yoke
