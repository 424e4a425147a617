#include <vector>

#include "boomer_amg.hpp"
#include "exit_code.hpp"
#include "run_record.hpp"
#include "selection.hpp"

namespace yoke::bench {
namespace {

/// Prints the run's line and returns whether its true residual meets the tolerance.
bool report_run(Record record, const BoomerAmgChoice& choice, const BoomerAmgRun& run) {
  const bool converged = record["residual"].get<double>() <= hypre_tolerance;
  record["status"] = converged ? "converged" : "not_converged";
  record["iterations"] = run.iterations;
  record["setup_seconds"] = run.setup_seconds;
  record["solve_seconds"] = run.solve_seconds;
  record["levels"] = levels_record(run.levels);
  record["aggressive_levels"] = choice.aggressive_levels;
  record["coarsening"] = choice.coarsening == Coarsening::pmis ? "pmis" : "hmis";
  record["strength"] = choice.strength;
  record["version"] = HYPRE_RELEASE_VERSION;
  print_record(record);
  return converged;
}

int run_all(int argc, char** argv, const RanksPtr& ranks) {
  CLI::App app("Times hypre's BoomerAMG on Yoke's benchmark systems. Start one rank a core.");
  Selection selection(app);
  std::vector<int> aggressive_levels{0, 1};
  app.add_option("--aggressive", aggressive_levels, "Levels of aggressive coarsening, a run each")
      ->check(CLI::Range(0, 10))
      ->delimiter(',')
      ->allow_extra_args(false)
      ->capture_default_str();
  if (const auto code = parse_or_exit_code(app, argc, argv, ranks->is_first())) return *code;

  bool all_converged = true;
  for (const Workload& workload : selection.workloads(DefaultSize::cpu)) {
    Problem problem = ranks->is_first() ? make_problem(workload) : Problem{};
    for (const bool scaled : selection.scalings()) {
      if (scaled) scale_symmetrically(problem);
      const SharedProblem shared(problem, ranks);
      HypreSystem system(shared);
      BoomerAmgChoice choice = tuned_choice(workload.name);
      for (const int levels : aggressive_levels) {
        choice.aggressive_levels = levels;
        BoomerAmgRun run;
        for (int i = 0; i < selection.repeat(); ++i) run = solve_with_boomer_amg(system, choice);
        const HostArray x = shared.gather(system.own_x());
        if (!ranks->is_first()) continue;
        Record record = start_record("hypre", workload, scaled, problem, x.values);
        record["ranks"] = ranks->size();
        all_converged &= report_run(record, choice, run);
      }
    }
  }
  return all_converged ? 0 : exit_not_converged;
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  return yoke::bench::with_hypre(argc, argv, yoke::bench::run_all);
}
