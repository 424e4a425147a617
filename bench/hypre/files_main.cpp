#include <string>

#include "boomer_amg.hpp"
#include "exit_code.hpp"
#include "run_record.hpp"
#include "yoke/io/files.hpp"

namespace yoke::bench {
namespace {

int solve_files(int argc, char** argv, const RanksPtr& ranks) {
  CLI::App app("Times hypre's BoomerAMG on a real system in files. Start one rank a core.");
  std::string matrix;
  std::string rhs;
  std::string solution;
  bool is_symmetric = false;
  bool negates = false;
  int aggressive_levels = 0;
  Problem problem;
  app.add_option("A", matrix)->required();
  app.add_option("b", rhs)->required();
  app.add_option("x", solution)->required();
  app.add_flag("--symmetric", is_symmetric, "CG in place of BiCGStab");
  app.add_flag("--negate", negates, "Solve -A x = -b");
  app.add_option("--aggressive", aggressive_levels, "Levels of aggressive coarsening");
  app.add_option("--block-size", problem.block_size, "Unknowns at a node");
  if (const auto code = parse_or_exit_code(app, argc, argv, ranks->is_first())) return *code;

  problem.block_size = problem.block_size.value_or(1);
  if (ranks->is_first()) {
    problem.matrix = read_matrix(matrix);
    problem.rhs = read_array(rhs, {.rows = problem.matrix.rows});
  }
  if (negates) {
    for (double& value : problem.matrix.values) value = -value;
    for (double& value : problem.rhs.values) value = -value;
  }
  const SharedProblem shared(problem, ranks);
  HypreSystem system(shared);
  BoomerAmgChoice choice = tuned_choice(is_symmetric ? "poisson" : "convection");
  choice.aggressive_levels = aggressive_levels;
  const BoomerAmgRun run = solve_with_boomer_amg(system, choice);
  const HostArray x = shared.gather(system.own_x());
  if (!ranks->is_first()) return 0;
  write_array(solution, x);
  print_record({{"version", HYPRE_RELEASE_VERSION},
                {"iterations", run.iterations},
                {"setup_seconds", run.setup_seconds},
                {"solve_seconds", run.solve_seconds}});
  return 0;
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  return yoke::bench::with_hypre(argc, argv, yoke::bench::solve_files);
}
