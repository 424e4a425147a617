#include "yoke/solve/host_route.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "yoke/core/error.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/sparse/transfer.hpp"

namespace yoke {
namespace {

bool may_use_multigrid(const SolverSettings& solver) {
  if (solver.preconditioner) return may_use_multigrid(*solver.preconditioner);
  return solver.method == Method::automatic || solver.method == Method::amg ||
         is_krylov(solver.method);
}

/// A number of rows that each `block_size` among the settings divides.
GlobalIndex common_block(const SolverSettings& solver) {
  const GlobalIndex own = solver.block_size.value_or(1);
  const GlobalIndex inner = solver.preconditioner ? common_block(*solver.preconditioner) : 1;
  return std::min<GlobalIndex>(std::lcm(own, inner), GlobalIndex{1} << 31);
}

SystemSize size_of(const HostMatrix& matrix) { return {1.0 * matrix.rows, 1.0 * matrix.entries()}; }
SystemSize size_of(const Shape& shape) { return {1.0 * shape.rows, 1.0 * shape.entries}; }

}  // namespace

HostRoute::HostRoute(const HostSystem& given, const Settings& settings, const RunOptions& options,
                     bool is_reused)
    : ranks_(options.ranks),
      given_rows_(given.matrix.rows),
      with_multigrid_(may_use_multigrid(settings.solver)),
      request_{options.device, options.threads, is_reused, size_of(shape_of(given, *ranks_)),
               settings.placement},
      hardware_(request_, *ranks_),
      spread_(given, ranks_, hardware_.cpu(), common_block(settings.solver)) {
  Stopwatch watch;
  spread_rows();
  setup_seconds_ = ranks_->max(spread_.reordering_seconds());
  upload_seconds_ = std::max(0.0, watch.lap() - setup_seconds_);
  plan_.emplace(make_plan());
  limit_host_memory();
}

Plan HostRoute::make_plan() {
  return {request_.placement, hardware_, size_of(spread_.system().matrix), with_multigrid_};
}

void HostRoute::spread_rows() {
  if (ranks_->size() == 1) return spread_.partition(make_plan().shares());
  if (spread_.shape().holders == 1) return spread_.partition(hardware_.rank_weights(*ranks_));
  spread_.hand_over(hardware_.host_rank());
}

/// The system would grant more than it has, and kill the process later. A machine's ranks share its
/// memory by their entries, but for a little each.
void HostRoute::limit_host_memory() {
  const SystemSize size = size_of(spread_.system().matrix);
  const double own = size.entries + size.rows + 1;
  std::vector<double> of_node(ranks_->size());
  of_node[ranks_->node()] = own;
  ranks_->reduce(of_node, ranks_->size());
  const auto share = static_cast<std::int64_t>(own / of_node[ranks_->node()] * host_memory_bytes());
  hardware_.cpu().limit_memory(std::max<std::int64_t>(share - spread_.peak_bytes(), 1 << 28));
}

DeviceProblem HostRoute::upload() {
  const HostSystem& system = spread_.system();
  const LayoutPtr rows =
      plan_->lay_out(system.matrix, spread_.first_row(), spread_.cutting_step(), ranks_);
  DeviceProblem problem =
      with_hints(yoke::upload(system.matrix, rows, rows), system, spread_.block());
  problem.placer = plan_->level_placer(*ranks_);
  return problem;
}

void HostRoute::renew(Matrix<double>* uploaded) {
  spread_.renew_values();
  if (uploaded != nullptr) upload_values(spread_.system().matrix, *uploaded);
}

bool HostRoute::attempt(const std::function<void()>& work, const std::function<void()>& release) {
  Stopwatch watch;
  hardware_.cpu().counters().refusals = 0;
  for (const auto& gpu : hardware_.gpus()) gpu->counters().refusals = 0;
  const std::exception_ptr error = ranks_->attempt([&] {
    try {
      work();
    } catch (const std::bad_alloc&) {
      ++hardware_.cpu().counters().refusals;
      throw;
    }
  });
  if (error == nullptr) return true;
  release();

  if (ranks_->any(hardware_.cpu().counters().refusals > 0)) {
    throw ResourceError(fmt::format("out of memory: the solve needs about {:.2f} GiB in all",
                                    bytes_needed(request_.size, with_multigrid_) / 0x1p30));
  }
  const bool gpu_is_full =
      std::any_of(hardware_.gpus().begin(), hardware_.gpus().end(),
                  [](const auto& gpu) { return gpu->counters().refusals > 0; });
  if (!ranks_->any(gpu_is_full)) std::rethrow_exception(error);
  if (gpu_is_full) plan_->relieve_gpus();
  if (ranks_->size() == 1) spread_.partition(plan_->shares());
  setup_seconds_ += watch.lap();
  return false;
}

/// Times, memory and traffic are those of the rank with the most.
void HostRoute::describe(const Layout& rows, std::int64_t vector_bytes, Report& report) {
  report.rows = spread_.shape().rows;
  report.entries = spread_.shape().entries;
  report.ranks = ranks_->size();
  report.threads = as_host(hardware_.cpu()).threads();
  report.settings.placement = plan_->settings(rows);
  if (ranks_->any(plan_->spills())) {
    report.warnings.push_back(
        fmt::format("the system does not fit in the GPU's memory, so {} of its {} rows were "
                    "solved on the CPU",
                    report.levels[0].placement.cpu, report.levels[0].rows));
  }
  ByDevice all;
  for (const LevelReport& level : report.levels) {
    all = {all.cpu + level.placement.cpu, all.gpu + level.placement.gpu};
  }
  report.device = hardware_.name(all.cpu > 0, all.gpu > 0, *ranks_);
  double gpu_bytes = 0;
  for (const auto& gpu : hardware_.gpus()) {
    gpu_bytes = std::max<double>(gpu_bytes, gpu->counters().peak_bytes);
  }
  const std::int64_t host_bytes = spread_.peak_bytes() + vector_bytes;
  std::array<double, 7> most{1.0 * hardware_.cpu().counters().peak_bytes + host_bytes,
                             gpu_bytes,
                             1.0 * report.traffic.messages,
                             1.0 * report.traffic.bytes,
                             report.upload_seconds + std::exchange(upload_seconds_, 0),
                             report.setup_seconds + std::exchange(setup_seconds_, 0),
                             report.solve_seconds};
  ranks_->reduce(most, 0);
  const auto count = [&](int k) { return static_cast<std::int64_t>(most[k]); };
  report.peak_bytes = {count(0), count(1)};
  report.traffic = {count(2), count(3), report.traffic.reductions};
  report.upload_seconds = most[4];
  report.setup_seconds = most[5];
  report.solve_seconds = most[6];
}

}  // namespace yoke
