#include <cmath>
#include <string>

#include "support/places.hpp"
#include "support/reference.hpp"

namespace yoke {
namespace {

const std::vector<std::string> every_method{"cg", "cr", "minres", "gcr", "gmres", "bicgstab"};
const std::vector<std::string> general_methods{"gcr", "gmres", "bicgstab"};

std::string krylov(const std::string& method, const std::string& preconditioner = "'none'",
                   const std::string& more = "") {
  return "method = '" + method + "'\npreconditioner = " + preconditioner + "\n" + more;
}

Problem symmetric_problem() { return loaded_problem(diffusion({.side = 12, .roughness = 0.8})); }

Problem windy_problem() {
  return loaded_problem(diffusion({.side = 12, .wind = 2, .roughness = 0.8}));
}

enum class Least { energy, residual, weighted_residual };

/// The best x in the Krylov space of diag(weights) A, by full orthogonalisation.
std::vector<double> best_iterate(const Problem& problem, const std::vector<double>& weights,
                                 int steps, Least least) {
  const auto weighted = [&](std::vector<double> v) {
    for (std::size_t i = 0; i < v.size(); ++i) v[i] *= weights[i];
    return v;
  };
  const auto test_vector = [&](const std::vector<double>& p) {
    if (least == Least::energy) return p;
    return least == Least::residual ? product(problem.matrix, p)
                                    : weighted(product(problem.matrix, p));
  };
  std::vector<double> x(weights.size());
  std::vector<std::vector<double>> directions;
  for (int step = 0; step < steps; ++step) {
    const auto r = plus(problem.rhs.values, -1, product(problem.matrix, x));
    const auto share = [&](const std::vector<double>& v, const std::vector<double>& p) {
      return inner_product(v, test_vector(p)) /
             inner_product(product(problem.matrix, p), test_vector(p));
    };
    std::vector<double> p = weighted(r);
    for (const auto& old : directions) p = plus(p, -share(product(problem.matrix, p), old), old);
    x = plus(x, share(r, p), p);
    directions.push_back(p);
  }
  return x;
}

YOKE_SUITE(KrylovMethods, every_placement());

TEST_P(KrylovMethods, FindTheBestIterateOfTheirSpace) {
  const Problem problem = symmetric_problem();
  for (const bool jacobi : {false, true}) {
    std::vector<double> weights = diagonal_of(problem.matrix);
    for (double& weight : weights) weight = jacobi ? 1 / weight : 1;
    for (const auto& [method, least] : {std::pair{"cg", Least::energy},
                                        {"cr", Least::weighted_residual},
                                        {"minres", Least::weighted_residual},
                                        {"gcr", Least::residual},
                                        {"gmres", Least::residual}}) {
      const std::string settings = krylov(method, jacobi ? "'jacobi'" : "'none'", "iterations = 7");
      SCOPED_TRACE(settings);
      const auto [x, report] = solve_at(GetParam(), problem, settings);
      EXPECT_LT(relative_error(x.values, best_iterate(problem, weights, 7, least)), 1e-11);
      EXPECT_EQ(report.status, Status::unchecked);
      EXPECT_EQ(report.reason, Reason::fixed_iterations);
      EXPECT_EQ(report.iterations, 7);
    }
  }
}

TEST_P(KrylovMethods, RecordTheTrueResidualOfEachIteration) {
  const Problem problem = symmetric_problem();
  for (const std::string& method : every_method) {
    SCOPED_TRACE(method);
    const Report longer =
        solve_at(GetParam(), problem, krylov(method, "'none'", "iterations = 35\nrestart = 4"))
            .report;
    ASSERT_EQ(longer.history.size(), 35U);
    for (const int steps : {1, 4, 9}) {
      const std::string more = "restart = 4\niterations = " + std::to_string(steps);
      const Solution shorter = solve_at(GetParam(), problem, krylov(method, "'none'", more));
      EXPECT_NEAR(longer.history[steps - 1], relative_residual(problem, shorter.x.values), 1e-12);
    }
  }
}

TEST_P(KrylovMethods, NeedOneIterationForEachEigenvalue) {
  for (const int eigenvalues : {1, 4}) {
    const Problem problem = problem_of(matrix_from_rows(60, 60, [&](Index i) {
      return Row{{i, 1.0 + i % eigenvalues}};
    }));
    for (const std::string& method : every_method) {
      const Solution solution = solve_at(GetParam(), problem, krylov(method));
      EXPECT_TRUE(is_solved(problem, solution));
      EXPECT_EQ(solution.report.iterations, eigenvalues) << method;
      const Solution beyond =
          solve_at(GetParam(), problem, krylov(method, "'none'", "iterations = 12"));
      EXPECT_LT(relative_residual(problem, beyond.x.values), 1e-12) << method;
    }
  }
}

TEST_P(KrylovMethods, GainFromEveryPreconditioner) {
  const Problem problem = symmetric_problem();
  for (const std::string& method : every_method) {
    const Solution alone = solve_at(GetParam(), problem, krylov(method));
    EXPECT_TRUE(is_solved(problem, alone));
    for (const std::string preconditioner : {"'jacobi'", "'sor'", "'chebyshev'", "'ilu'",
                                             "'direct'", "{ method = 'jacobi', iterations = 3 }"}) {
      SCOPED_TRACE(preconditioner);
      const Solution solution = solve_at(GetParam(), problem, krylov(method, preconditioner));
      EXPECT_TRUE(is_solved(problem, solution));
      EXPECT_LT(solution.report.iterations, alone.report.iterations) << method;
    }
  }
}

TEST_P(KrylovMethods, SolveNegativeDefiniteSystems) {
  const Problem problem = loaded_problem(scaled(-1, symmetric_problem().matrix));
  for (const std::string& method : every_method) {
    for (const std::string preconditioner : {"'none'", "'chebyshev'"}) {
      EXPECT_TRUE(
          is_solved(problem, solve_at(GetParam(), problem, krylov(method, preconditioner))));
    }
  }
}

TEST_P(KrylovMethods, SolveNonSymmetricSystemsAcrossRestarts) {
  const Problem problem = windy_problem();
  for (const std::string& method : general_methods) {
    for (const std::string restart : {"restart = 1", "restart = 5", "restart = 40"}) {
      EXPECT_TRUE(
          is_solved(problem, solve_at(GetParam(), problem, krylov(method, "'ilu'", restart))));
    }
  }
}

TEST_P(KrylovMethods, RestartFromTheIterateSoFar) {
  Problem problem = windy_problem();
  const std::vector<double> ones(problem.matrix.rows, 1);
  const std::vector<double> first = best_iterate(problem, ones, 4, Least::residual);
  Problem rest = problem;
  rest.rhs.values = plus(problem.rhs.values, -1, product(problem.matrix, first));
  const auto wanted = plus(first, 1, best_iterate(rest, ones, 3, Least::residual));
  for (const std::string method : {"gcr", "gmres"}) {
    const Solution solution =
        solve_at(GetParam(), problem, krylov(method, "'none'", "restart = 4\niterations = 7"));
    EXPECT_LT(relative_error(solution.x.values, wanted), 1e-11) << method;
  }
}

TEST_P(KrylovMethods, SolveIndefiniteSystemsOrSayThatTheyAre) {
  const Problem problem = loaded_problem(diffusion({.side = 8, .reaction = -1.3}));
  for (const std::string method : {"minres", "cr", "gmres"}) {
    EXPECT_TRUE(is_solved(problem,
                          solve_at(GetParam(), problem, krylov(method, "'none'", "restart = 64"))));
  }
  const Report report = solve_at(GetParam(), problem, krylov("cg")).report;
  EXPECT_EQ(report.status, Status::not_converged);
  EXPECT_EQ(report.reason, Reason::indefinite);
  EXPECT_TRUE(report.attempts.empty());
}

TEST_P(KrylovMethods, StopAtTheirBudget) {
  const Problem problem = symmetric_problem();
  for (const std::string& method : every_method) {
    SCOPED_TRACE(method);
    const auto [x, report] =
        solve_at(GetParam(), problem, krylov(method, "'none'", "max_iterations = 9"));
    EXPECT_EQ(report.status, Status::not_converged);
    EXPECT_EQ(report.reason, Reason::max_iterations);
    EXPECT_EQ(report.iterations, 9);
    EXPECT_NEAR(report.residual, relative_residual(problem, x.values), 1e-12);
  }
}

// The host of a GPU looks late, but what the device does after it is done must not count.
TEST_P(KrylovMethods, StopAtTheFirstIterationThatIsGoodEnough) {
  const Problem problem = symmetric_problem();
  for (const std::string& method : every_method) {
    SCOPED_TRACE(method);
    const auto [x, report] =
        solve_at(GetParam(), problem, krylov(method, "'jacobi'", "rtol = 1e-3"));
    ASSERT_GT(report.history.size(), 1U);
    EXPECT_GT(report.history[report.history.size() - 2], 0.9e-3);
    const std::string exactly = "iterations = " + std::to_string(report.iterations);
    EXPECT_EQ(solve_at(GetParam(), problem, krylov(method, "'jacobi'", exactly)).x.values,
              x.values);
  }
}

TEST_P(KrylovMethods, TakeEachOtherAsVaryingPreconditioners) {
  const Problem problem = symmetric_problem();
  for (const std::string outer : {"cg", "cr", "gcr", "gmres"}) {
    for (const std::string& inner : every_method) {
      const std::string settings = krylov(outer, "{ method = '" + inner + "', rtol = 3e-2 }");
      SCOPED_TRACE(settings);
      const Solution solution = solve_at(GetParam(), problem, settings);
      EXPECT_TRUE(is_solved(problem, solution));
      EXPECT_LE(solution.report.iterations, 7);
    }
  }
}

TEST_P(KrylovMethods, NestThreeDeepAndWithFixedCounts) {
  const Problem problem = symmetric_problem();
  for (const std::string outer : {"cg", "gmres"}) {
    for (const std::string inner :
         {"'cg'", "{ method = 'sor', sweep = 'forward' }", "{ method = 'sor', rtol = 0.3 }",
          "{ method = 'gmres', iterations = 5, restart = 2 }",
          "{ method = 'gmres', rtol = 0.1, preconditioner = { method = 'gmres', iterations = 2 } }",
          ("{ method = 'gcr', iterations = 2, preconditioner = { method = 'minres', rtol = 0.1, "
           "preconditioner = 'chebyshev' } }")}) {
      EXPECT_TRUE(is_solved(problem, solve_at(GetParam(), problem, krylov(outer, inner)))) << inner;
    }
  }
}

TEST_P(KrylovMethods, ReachDoubleAccuracyWithSinglePreconditioners) {
  // These values are outside the range of a float.
  const Problem problem = problem_of(scaled(1e60, symmetric_problem().matrix));
  std::vector<std::string> inners{"'jacobi'", "'sor'", "'chebyshev'", "'ilu'", "'amg'"};
  for (const std::string& method : every_method) {
    inners.push_back("{ method = '" + method + "', rtol = 1e-2, format = 'sliced' }");
  }
  for (const std::string& inner : inners) {
    const std::string settings = krylov("gcr", inner, "precision = 'single'\nrtol = 1e-12");
    EXPECT_TRUE(is_solved(problem, solve_at(GetParam(), problem, settings), 1e-12)) << inner;
  }
}

TEST_P(KrylovMethods, ReachDoubleAccuracyWithASingleCycle) {
  const Problem problem = loaded_problem(diffusion({}));
  for (const std::string& method : every_method) {
    const std::string settings =
        krylov(method, "'amg'", "precision = 'single'\nrtol = 1e-12\nmax_iterations = 40");
    EXPECT_TRUE(is_solved(problem, solve_at(GetParam(), problem, settings), 1e-12));
  }
}

TEST_P(KrylovMethods, BlameNothingWhenTheResidualUnderflows) {
  const Problem problem = loaded_problem(diffusion({.side = 6}));
  for (const std::string method : {"cg", "cr"}) {
    const Solution solution =
        solve_at(GetParam(), problem, krylov(method, "'sor'", "iterations = 400"));
    EXPECT_EQ(name_of(solution.report.reason), "fixed_iterations") << method;
    EXPECT_LT(relative_residual(problem, solution.x.values), 1e-14);
  }
}

TEST_P(KrylovMethods, GiveTheSameIteratesInEveryFormat) {
  const Problem problem = windy_problem();
  const auto iterate = [&](const std::string& format) {
    const std::string more = "iterations = 6\nformat = '" + format + "'";
    return solve_at(GetParam(), problem, krylov("bicgstab", "'chebyshev'", more)).x.values;
  };
  for (const std::string format : {"csr-scalar", "csr-vector", "jds", "sliced"}) {
    EXPECT_LT(relative_error(iterate(format), iterate("auto")), 1e-10) << format;
  }
}

}  // namespace
}  // namespace yoke
