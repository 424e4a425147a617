#include <algorithm>
#include <nlohmann/json.hpp>

#include "cusparse_baseline.hpp"
#include "exit_code.hpp"
#include "variant.hpp"
#include "workloads/jacobians.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/distribution/transfer.hpp"
#include "yoke/staging/device_staging.hpp"
#include "yoke/staging/host_staging.hpp"
#include "yoke/staging/persistent_solver.hpp"

namespace yoke::bench {
namespace {

using Record = nlohmann::ordered_json;

template <class Measure>
double median_of(int rounds, const Measure& measure) {
  std::vector<double> values(rounds);
  std::ranges::generate(values, measure);
  std::ranges::sort(values);
  return values[rounds / 2];
}

/// The faster of a copying kernel and the device's own copy. It counts bytes read and written.
double copy_bytes_per_second(Device& device) {
  constexpr Index count = 1 << 27;  // Far beyond any cache.
  const auto rows = std::make_shared<Layout>(std::vector{&device}, std::vector{count});
  Vector<double> from(rows);
  Vector<double> to(rows);
  fill_with_noise(from);
  double fastest = HUGE_VAL;
  for (int round = 0; round < 10; ++round) {
    Stopwatch watch(*rows);
    round % 2 == 0 ? combine(to, {from}) : copy_values(device, to[0], from[0], count);
    fastest = std::min(fastest, watch.lap(*rows));
  }
  return 2.0 * sizeof(double) * count / fastest;
}

/// The least that a sweep can move: each block off the diagonal with its column, a row's bounds and
/// right-hand side, and x once in each direction.
double sweep_bytes(const HostMatrix& matrix, const SolverSettings& solver) {
  const int value_bytes = solver.precision == Precision::single_precision ? 4 : 8;
  const double once =
      (matrix.entries() - matrix.rows) * (matrix.block_values() * value_bytes + 4.0) +
      matrix.rows * (8 + 3 * 8.0 * matrix.block_size);
  return solver.sweep == Sweep::symmetric ? 2 * once : once;
}

/// A sweep is what a solve gains from as many sweeps again, so that it holds nothing else.
void time_sweeps(PersistentSolver& persistent, const Problem& problem, const Variant& variant,
                 Record& record) {
  HostArray x = problem.rhs;
  Report report;
  const auto seconds_for = [&](int sweeps) {
    SolverSettings limits = variant.settings.solver;
    limits.iterations = sweeps;
    persistent.set_limits(limits);
    return median_of(variant.rounds, [&] {
      report = persistent.solve(view_of(problem.rhs), {}, view_of(x));
      return report.solve_seconds;
    });
  };
  const int sweeps = *variant.settings.solver.iterations;
  const double twice = seconds_for(2 * sweeps);
  const double once = seconds_for(sweeps);
  const double sweep = (twice - once) / sweeps;
  record["gpu_share"] = 1.0 * report.levels[0].placement.gpu / report.rows;
  record["sweeps"] = sweeps;
  record["residual"] = report.residual;
  record["solve_ms"] = 1e3 * once;
  record["sweep_ms"] = 1e3 * sweep;
  record["sweep_gb_per_second"] =
      1e-9 * sweep_bytes(problem.matrix, variant.settings.solver) / sweep;
}

/// The matrix and its new values are in the device's memory already.
void run_resident(const Problem& problem, const Variant& variant, Record& record) {
  const std::unique_ptr<Device> device = open_device(variant.device);
  record["copy_gb_per_second"] = 1e-9 * copy_bytes_per_second(*device);
  const auto nodes =
      std::make_shared<Layout>(std::vector{device.get()}, std::vector{problem.matrix.rows});
  Matrix<double> matrix = upload(problem.matrix, nodes, nodes);
  const auto values = Buffer<double>::lend_or_copy(*device, problem.matrix.values);

  std::optional<PersistentSolver> persistent;
  record["setup_ms"] =
      1e3 * median_of(3, [&] {
        persistent.emplace(std::make_unique<DeviceStaging>(matrix, problem),
                           variant.settings.solver, PersistentOptions{.may_be_updated = true});
        Stopwatch watch(*nodes);
        persistent->set_up();
        return watch.lap(*nodes);
      });
  record["copy_in_ms"] = 1e3 * median_of(variant.rounds, [&] {
                           Stopwatch watch(*nodes);
                           if (!replace_blocks(matrix, values.data(), false))
                             throw InputError("a value is not finite");
                           return watch.lap(*nodes);
                         });
  record["refresh_ms"] = 1e3 * median_of(variant.rounds, [&] {
                           Stopwatch watch(*nodes);
                           persistent->follow(Reuse::automatic);
                           return watch.lap(*nodes);
                         });
  time_sweeps(*persistent, problem, variant, record);
}

void run_shared(const Problem& problem, const Variant& variant, Record& record) {
  PersistentSolver persistent(
      std::make_unique<HostStaging>(problem, variant.settings, RunOptions{.device = variant.device},
                                    true),
      variant.settings.solver, {});
  time_sweeps(persistent, problem, variant, record);
}

int run_all(int argc, char** argv) {
  CLI::App app("Times point-implicit sweeps, and prints one line of JSON a variant.");
  app.footer("Example: yoke-bench-sweeps --variant 'single gpu solver.precision=single' tets:3");
  std::vector<std::string> workloads;
  std::vector<std::string> variants{"cpu cpu"};
  int block_size = 5;
  Variant base;
  base.rounds = 5;
  base.settings.solver.method = "point-implicit";
  base.settings.solver.iterations = 15;
  bool runs_cusparse = false;
  app.add_option("workloads", workloads, "euler:N, or a workload of yoke-bench for its pattern")
      ->required();
  app.add_option("--block-size", block_size, "Of the random blocks on such a pattern")
      ->check(CLI::Range(1, 64))
      ->capture_default_str();
  app.add_option("--variant", variants, "One way to sweep each system; may be repeated")
      ->type_name("'LABEL DEVICE [KEY=VALUE ...]'")
      ->allow_extra_args(false);
  app.add_flag("--cusparse", runs_cusparse, "Also time one cuSPARSE product on the first GPU");
  if (const auto code = parse_or_exit_code(app, argc, argv, true)) return *code;
  if (runs_cusparse && !has_gpu()) throw ResourceError("--cusparse needs a GPU");
  const std::vector<Variant> parsed = parse_variants(variants, base);

  for (const std::string& workload : workloads) {
    const Problem problem = make_block_problem(workload, block_size);
    const Record system{{"workload", workload},
                        {"nodes", problem.matrix.rows},
                        {"blocks", problem.matrix.entries()},
                        {"block_size", problem.matrix.block_size}};
    const auto print = [](const Record& record) {
      fmt::print("{}\n", record.dump());
      std::fflush(stdout);
    };
    for (const Variant& variant : parsed) {
      Record record = system;
      record["variant"] = variant.label;
      const bool is_shared =
          variant.device == "auto" || split_device_names(variant.device).size() > 1;
      (is_shared ? run_shared : run_resident)(problem, variant, record);
      print(record);
    }
    if constexpr (with_cuda) {
      if (!runs_cusparse) continue;
      release_idle_memory();
      const GpuBaseline baseline = measure_gpu_baseline(0, problem.matrix);
      Record record = system;
      record["gpu"] = baseline.gpu_name;
      record["cusparse_product_ms"] = 1e3 * baseline.product_seconds;
      record["copy_gb_per_second"] = 1e-9 * baseline.copy_bytes_per_second;
      print(record);
    }
  }
  return 0;
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  try {
    return yoke::bench::run_all(argc, argv);
  } catch (const std::exception& error) {
    return yoke::bench::report_error(error);
  }
}
