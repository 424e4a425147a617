#include <string>
#include <vector>

#include "ams.hpp"
#include "exit_code.hpp"
#include "run_record.hpp"
#include "yoke/io/files.hpp"

namespace yoke::bench {
namespace {

struct Arguments {
  std::string matrix, rhs, gradient, coordinates;
  double tolerance = 1e-10;
  std::vector<int> cycles{1, 13, 14};
  std::vector<int> aggressive_levels{0, 1};
  int repeat = 1;

  explicit Arguments(CLI::App& app) {
    app.option_defaults()->always_capture_default();
    app.add_option("MATRIX", matrix, "From output.matrix")->required();
    app.add_option("RHS", rhs, "From output.rhs")->required();
    app.add_option("GRADIENT", gradient, "From output.gradient")->required();
    app.add_option("COORDS", coordinates, "From output.coords")->required();
    app.add_option("--rtol", tolerance, "The tolerance")->check(CLI::Range(0.0, 1.0));
    app.add_option("--cycles", cycles, "hypre's cycle types, a run each")
        ->check(CLI::IsMember({1, 2, 7, 11, 12, 13, 14}))
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--aggressive", aggressive_levels, "Levels of aggressive coarsening, a run each")
        ->check(CLI::Range(0, 10))
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--repeat", repeat, "Reports the last of so many")->check(CLI::PositiveNumber);
  }
};

int run_all(int argc, char** argv, const RanksPtr& ranks) {
  CLI::App app("Times hypre's AMS on the system of a magnetostatic case. Start one rank a core.");
  Arguments arguments(app);
  if (const auto code = parse_or_exit_code(app, argc, argv, ranks->is_first())) return *code;

  const HostMatrix gradient = read_matrix(arguments.gradient);
  const HostArray coordinates = read_array(arguments.coordinates, {.rows = gradient.columns});
  if (coordinates.columns != 3) throw InputError("the nodes must have three coordinates");
  Problem problem;
  if (ranks->is_first()) {
    problem.matrix = read_matrix(arguments.matrix, {.square = true});
    problem.rhs = read_array(arguments.rhs, {.rows = problem.matrix.rows});
    if (gradient.rows != problem.matrix.rows) {
      throw InputError("the gradient must have as many rows as the matrix");
    }
  }
  const SharedProblem shared(problem, ranks);
  HypreSystem system(shared);
  const AmsMesh mesh = spread_mesh(shared, gradient, coordinates);

  bool all_converged = true;
  for (const int cycle : arguments.cycles) {
    for (const int levels : arguments.aggressive_levels) {
      AmsRun run;
      for (int i = 0; i < arguments.repeat; ++i) {
        run = solve_with_ams(system, mesh, {arguments.tolerance, cycle, levels});
      }
      const HostArray x = shared.gather(system.own_x());
      if (!ranks->is_first()) continue;
      const double residual =
          relative_residual(problem.matrix, problem.rhs.values.data(), x.values.data());
      const bool converged = residual <= arguments.tolerance;
      all_converged &= converged;
      print_record({{"solver", "ams"},
                    {"rows", problem.matrix.rows},
                    {"ranks", ranks->size()},
                    {"cycle", cycle},
                    {"aggressive_levels", levels},
                    {"status", converged ? "converged" : "not_converged"},
                    {"iterations", run.iterations},
                    {"residual", residual},
                    {"setup_seconds", run.setup_seconds},
                    {"solve_seconds", run.solve_seconds},
                    {"version", HYPRE_RELEASE_VERSION}});
    }
  }
  return all_converged ? 0 : exit_not_converged;
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  return yoke::bench::with_hypre(argc, argv, yoke::bench::run_all);
}
