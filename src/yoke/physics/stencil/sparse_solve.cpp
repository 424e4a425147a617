#include <algorithm>
#include <utility>

#include "yoke/core/host_memory.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/physics/stencil/stencil_run.hpp"
#include "yoke/staging/solve.hpp"
#include "yoke/stencil/assembly.hpp"

namespace yoke {

void solve_sparse(StencilRun& run, const Settings& settings, const std::string& cause, bool warns) {
  const auto first_row = [&](int rank) {
    return static_cast<Index>(GlobalIndex{run.unknowns.size()} * rank / run.ranks.size());
  };
  // The assembled rows stay on the host, wherever they are solved. A machine's ranks share it.
  const auto neighbours = std::ranges::count(run.ranks.gather(run.ranks.node()), run.ranks.node());
  const double own_bytes =
      (12.0 * run.given.analysis.slopes.size() + 24) * run.unknowns.size() / run.ranks.size();
  run.check_memory(own_bytes, host_memory_bytes(), host_memory_limiter());
  run.check_memory(own_bytes * neighbours, machine_memory_bytes(), " of the machine or job");
  Stopwatch stopwatch;
  stencil::Rows rows =
      stencil::assemble(run.given.model, run.given.analysis, run.problem,
                        first_row(run.ranks.rank()), first_row(run.ranks.rank() + 1));
  Problem system;
  system.matrix = std::move(rows.matrix);
  system.rhs = std::move(rows.rhs);
  system.guess = std::move(rows.guess);
  run.outcome.assembly_seconds = run.ranks.max(stopwatch.lap());
  Solution solution = solve(system, settings, run.options);

  Report& report = run.outcome.report = std::move(solution.report);
  const std::string note = "the sparse solvers took the stencil's matrix, since " + cause;
  report.choice = report.choice.empty() ? note : note + "; " + report.choice;
  if (warns) report.warnings.insert(report.warnings.begin(), note);

  stencil::Values& x = solution.x.values;
  std::vector<Letter> letters;
  if (!run.ranks.is_first()) letters.emplace_back(Letter{run.ranks.rank(), 0}).put(x);
  letters = run.ranks.post(std::move(letters));
  if (!run.ranks.is_first()) return;
  x.resize(run.unknowns.size());
  for (Letter& letter : letters)
    std::ranges::copy(letter.take<double>(), x.begin() + first_row(letter.from));
  run.field = stencil::whole_field(
      run.problem, [&](const stencil::Counts& at) { return x[stencil::row_of(run.unknowns, at)]; });
}

}  // namespace yoke
