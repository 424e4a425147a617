#include "yoke/staging/solve.hpp"

#include "yoke/staging/host_staging.hpp"
#include "yoke/staging/persistent_solver.hpp"
#include "yoke/staging/real_form.hpp"

namespace yoke {
namespace {

Solution solve_real(const Problem& problem, const Settings& settings, const RunOptions& options) {
  PersistentSolver persistent(
      std::make_unique<HostStaging>(problem, settings, options, options.repeat > 1),
      settings.solver, {.on_progress = options.on_progress, .repeat = options.repeat});
  const Index rows = scalar_size(problem.matrix).rows;
  const auto columns = static_cast<Index>(options.ranks->max(rows > 0 ? problem.rhs.columns : 0));
  Solution solution{blank_array(rows, columns), {}};
  const auto guess = problem.guess ? std::optional(view_of(*problem.guess)) : std::nullopt;
  solution.report = persistent.solve(view_of(problem.rhs), guess, view_of(solution.x));
  return solution;
}

Solution solve_complex(const Problem& problem, const Settings& settings,
                       const RunOptions& options) {
  const Shape shape = shape_of(problem, *options.ranks);
  Solution solution = solve_real(real_form(problem), settings, options);
  solution.x = complex_form(solution.x);
  solution.report.rows = shape.rows;
  solution.report.entries = shape.entries;
  return solution;
}

}  // namespace

Solution solve(const Problem& problem, const Settings& settings, const RunOptions& options) {
  Solution solution;
  options.ranks->together([&] {
    solution = options.ranks->any(is_complex(problem)) ? solve_complex(problem, settings, options)
                                                       : solve_real(problem, settings, options);
  });
  return solution;
}

}  // namespace yoke
