#include <algorithm>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "exit_code.hpp"
#include "selection.hpp"
#include "trial.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/methods/settings_input.hpp"
#include "yoke/parts/launcher.hpp"

namespace yoke::bench {
namespace {

bool will_use_gpu(const Variant& variant) {
  return variant.device == "auto" ? has_gpu() : variant.device.find("gpu") != std::string::npos;
}

int run_all(int argc, char** argv, const RanksPtr& ranks) {
  CLI::App app("Times Yoke on the benchmark systems, and prints one line of JSON a run.");
  app.footer("Example: yoke-bench --variant 'all gpu' --variant 'most gpu cap=0.8*all' q1:100");
  Selection selection(app);
  Trial trial;
  Variant base;
  base.device = trial.options.device;
  std::vector<std::string> assignments;
  std::vector<std::string> variants;
  auto* device =
      app.add_option("--device", base.device, "auto, cpu, gpu, gpu:N or debug, joined by +")
          ->capture_default_str();
  app.add_option("--threads", trial.options.threads, "Threads of the solver, on each rank")
      ->check(CLI::Range(1, most_threads));
  app.add_option("--set", assignments, "Override one setting; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_option("--variant", variants,
                 "One way to solve each system; may be repeated. A key is a setting, rounds, or "
                 "cap=FRACTION*LABEL to limit the GPU to part of an earlier variant's peak")
      ->type_name("'LABEL DEVICE [KEY=VALUE ...]'")
      ->allow_extra_args(false)
      ->excludes(device);
  app.add_option("--rounds", base.rounds, "Runs of each variant, which take turns")
      ->check(CLI::Range(1, 1000000))
      ->capture_default_str();
  app.add_flag("--whole", trial.passes_whole, "The first rank passes all rows to the solver");
  app.add_flag("--no-baseline", trial.skips_baseline,
               "On a GPU, skip the cuSPARSE product and the copy");
  if (const auto code = parse_or_exit_code(app, argc, argv, ranks->is_first())) return *code;

  for (const std::string& assignment : assignments) override_setting(base.settings, assignment);
  base.label = base.device;
  trial.variants = variants.empty() ? std::vector{base} : parse_variants(variants, base);
  trial.options.repeat = selection.repeat();
  trial.options.ranks = ranks;
  const bool uses_gpu = std::ranges::any_of(trial.variants, will_use_gpu);

  int code = 0;
  for (const Workload& workload :
       selection.workloads(uses_gpu ? DefaultSize::gpu : DefaultSize::cpu)) {
    Problem whole = ranks->is_first() ? make_problem(workload) : Problem{};
    for (const bool scaled : selection.scalings()) {
      if (scaled) scale_symmetrically(whole);
      code = std::max(code, run_trial(trial, workload, scaled, whole));
    }
  }
  return code;
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  std::optional<yoke::Launch> launch;
  int code = 0;
  try {
    const yoke::RanksPtr& ranks = launch.emplace().ranks();
    ranks->together([&] { code = yoke::bench::run_all(argc, argv, ranks); });
  } catch (const std::exception& error) {
    code = yoke::bench::report_error(error, !launch || launch->ranks()->is_first());
  }
  return code;
}
