#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "cusparse_baseline.hpp"
#include "exit_code.hpp"
#include "run_record.hpp"
#include "selection.hpp"
#include "yoke/core/settings_input.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/solve/solve.hpp"

namespace yoke::bench {
namespace {

bool is_gpu(std::string_view device) { return device.starts_with("gpu"); }

bool will_use_gpu(std::string_view device) { return device == "auto" ? has_gpu() : is_gpu(device); }

double csr_bytes(const HostMatrix& matrix) {
  return static_cast<double>(matrix.entries() * (sizeof(double) + sizeof(Index)) +
                             (matrix.rows + std::size_t{1}) * sizeof(Index));
}

void add_report(Record& record, const Report& report, const HostMatrix& matrix) {
  const auto peak_bytes = report.device == "cpu" ? report.peak_bytes.cpu : report.peak_bytes.gpu;
  record["status"] = name_of(report.status);
  record["iterations"] = report.iterations;
  record["setup_seconds"] = report.setup_seconds;
  record["solve_seconds"] = report.solve_seconds;
  record["upload_seconds"] = report.upload_seconds;
  record["levels"] = levels_record(report.levels);
  record["peak_bytes"] = peak_bytes;
  record["peak_ratio"] = static_cast<double>(peak_bytes) / csr_bytes(matrix);
  record["device"] = report.device;
  record["threads"] = report.threads;
  record["reason"] = name_of(report.reason);
  record["choice"] = report.choice;
  record["abandoned_attempts"] = report.attempts.size();
}

/// Without a baseline the solve's own figures still stand, so a failure is only a warning.
void add_gpu_baseline([[maybe_unused]] Record& record, [[maybe_unused]] const std::string& device,
                      [[maybe_unused]] const HostMatrix& matrix) {
#ifdef YOKE_WITH_CUDA
  const std::size_t colon = device.find(':');
  const int gpu = colon == std::string::npos ? 0 : std::stoi(device.substr(colon + 1));
  try {
    const GpuBaseline baseline = measure_gpu_baseline(gpu, matrix);
    record["gpu_name"] = baseline.gpu_name;
    record["cusparse_seconds"] = baseline.product_seconds;
    record["copy_bytes_per_second"] = baseline.copy_bytes_per_second;
  } catch (const ResourceError& error) {
    fmt::print(stderr, "warning: no baseline: {}\n", error.what());
  }
#endif
}

int run_all(int argc, char** argv) {
  CLI::App app("Times Yoke on the benchmark systems, and prints one line of JSON a run.");
  app.footer("Example: yoke-bench --device cpu --both poisson elastic:16");
  Selection selection(app);
  RunOptions options;
  std::vector<std::string> assignments;
  bool no_baseline = false;
  app.add_option("--device", options.device, "auto, cpu, gpu, gpu:N or debug")
      ->capture_default_str();
  app.add_option("--threads", options.threads, "Threads of the solver")->check(CLI::Range(1, 4096));
  app.add_option("--set", assignments, "Override one setting; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_flag("--no-baseline", no_baseline, "On a GPU, skip the cuSPARSE product and the copy");
  if (const auto code = parse_or_exit_code(app, argc, argv)) return *code;

  options.repeat = selection.repeat();
  Settings settings;
  for (const std::string& assignment : assignments) override_setting(settings, assignment);
  const DefaultSize sizes = will_use_gpu(options.device) ? DefaultSize::gpu : DefaultSize::cpu;

  int code = 0;
  for (const Workload& workload : selection.workloads(sizes)) {
    Problem problem = make_problem(workload);
    for (const bool scaled : selection.scalings()) {
      if (scaled) scale_symmetrically(problem);
      const auto [x, report] = solve(problem, settings, options);
      Record record = start_record("yoke", workload, scaled, problem, x.values);
      add_report(record, report, problem.matrix);
      if (is_gpu(report.device) && !no_baseline) {
        add_gpu_baseline(record, report.device, problem.matrix);
      }
      print_record(record);
      if (report.status == Status::not_converged) code = exit_not_converged;
    }
  }
  return code;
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
