#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/methods/direct/dense_inverse.hpp"
#include "yoke/methods/method.hpp"
#include "yoke/methods/relax/ilu.hpp"
#include "yoke/methods/relax/polynomial.hpp"
#include "yoke/methods/relax/sor.hpp"
#include "yoke/methods/relax/spectrum.hpp"

namespace yoke {
namespace {

HostMatrix windy_matrix() { return diffusion({.side = 9, .wind = 1, .roughness = 0.5}); }

HostMatrix diagonal_matrix(const std::vector<double>& values) {
  const auto rows = static_cast<Index>(values.size());
  return matrix_from_rows(rows, rows, [&](Index i) { return Row{{i, values[i]}}; });
}

void sweep_in_order(const HostMatrix& a, const std::vector<Index>& order, double omega,
                    const std::vector<double>& b, std::vector<double>& x) {
  const std::vector<double> diagonal = diagonal_of(a);
  for (const Index i : order) {
    double residual = b[i];
    for (const auto& [j, value] : row_of(a, i)) residual -= value * x[j];
    x[i] += omega * residual / diagonal[i];
  }
}

/// What the iteration leaves of an error with this eigenvalue.
double chebyshev_factor(const Chebyshev& shape, double eigenvalue) {
  const double width = shape.upper - shape.lower;
  return std::cos(shape.degree * std::acos((shape.upper + shape.lower - 2 * eigenvalue) / width)) /
         std::cosh(shape.degree * std::acosh((shape.upper + shape.lower) / width));
}

YOKE_SUITE(Relaxation, every_place());

TEST_P(Relaxation, SorIsASequentialSweepInColourOrder) {
  const HostMatrix a = windy_matrix();
  const System<double> system = system_of(a, false);
  const std::vector<Index> colours = colours_of(system.matrix);
  std::vector<Index> order(a.rows);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](Index i, Index j) { return colours[i] < colours[j]; });
  const std::vector<double> b = random_values(a.rows, 1);

  for (const Sweep sweep : {Sweep::forward, Sweep::symmetric}) {
    Sor<double> sor(system, 1.3, sweep);
    std::vector<double> wanted(a.rows);
    Vector<double> x(system.rows());
    for (const bool from_zero : {true, false}) {
      from_zero ? sor.apply(on_device(b), x) : sor.improve(on_device(b), x);
      sweep_in_order(a, order, 1.3, b, wanted);
      if (sweep == Sweep::symmetric)
        sweep_in_order(a, {order.rbegin(), order.rend()}, 1.3, b, wanted);
      EXPECT_LT(relative_error(x.to_host(), wanted), 1e-14);
    }
  }
}

TEST_P(Relaxation, ChebyshevFollowsItsFormula) {
  const std::vector<double> eigenvalues =
      plus(std::vector<double>(50, 1.1), 0.9, random_values(50, 1));
  const std::vector<double> exact = random_values(50, 2);
  for (const double weight : {1.0, 0.25}) {
    const HostMatrix a = scaled(1 / weight, diagonal_matrix(eigenvalues));
    const Vector<double> b = on_device(product(a, exact));
    for (const int degree : {1, 2, 3, 6}) {
      const Chebyshev shape{degree, 0.2, 2};
      Polynomial<double> polynomial(
          make_operator(on_device(a)), shape,
          weight == 1 ? Vector<double>() : on_device(std::vector<double>(50, weight)));
      std::vector<double> error = exact;
      Vector<double> x(layout(50));
      for (const bool from_zero : {true, false}) {
        from_zero ? polynomial.apply(b, x) : polynomial.improve(b, x);
        for (Index i = 0; i < 50; ++i) error[i] *= chebyshev_factor(shape, eigenvalues[i]);
        EXPECT_LT(relative_error(x.to_host(), plus(exact, -1, error)), 1e-13) << degree;
      }
    }
  }
}

TEST_P(Relaxation, IluIsExactWhereThereIsNoFill) {
  // Dense diagonal blocks, which no part cuts.
  const std::vector<double> values = random_values(60 * 6, 1);
  const HostMatrix a = matrix_from_rows(60, 60, [&](Index i) {
    Row row{{i, 5}};
    for (int k = 0; k < 6; ++k) row.emplace_back(i / 6 * 6 + k, values[i * 6 + k]);
    return row;
  });
  const System<double> system = system_of(a, false, 6);
  const std::vector<double> exact = known_solution(60);
  Vector<double> x(system.rows());
  make_ilu(system, {})->apply(Vector<double>(system.rows(), product(a, exact).data()), x);
  EXPECT_LT(relative_error(x.to_host(), exact), 1e-14);
}

TEST_P(Relaxation, IluAndSymmetricSorAreSymmetric) {
  const System<double> system = system_of(diffusion({.side = 9, .roughness = 0.5}), true);
  const std::vector<double> u = random_values(81, 1);
  const std::vector<double> v = random_values(81, 2);
  const SolverPtr<double> ilu = make_ilu(system, {});
  Sor<double> sor(system, 1.3, Sweep::symmetric);
  EXPECT_NEAR(inner_product(u, applied(*ilu, v)), inner_product(v, applied(*ilu, u)), 1e-13);
  EXPECT_NEAR(inner_product(u, applied(sor, v)), inner_product(v, applied(sor, u)), 1e-13);
}

TEST_P(Relaxation, LanczosNearsTheLargestEigenvalueFromBelow) {
  const double largest = 4 + 4 * std::cos(std::numbers::pi / 17);
  const double found = largest_eigenvalue(*make_operator(on_device(diffusion({.side = 16}))), 10);
  EXPECT_LE(found, largest);
  EXPECT_GT(found, 0.93 * largest);
  const HostMatrix multiple = diagonal_matrix(std::vector<double>(20, 3));
  EXPECT_NEAR(largest_eigenvalue(*make_operator(on_device(multiple)), 10), 3, 1e-6);
}

YOKE_SUITE(DenseInverses, every_place());

TEST_P(DenseInverses, SolveRegularAndConsistentSingularSystems) {
  for (const auto& [a, symmetric] : {std::pair{diffusion({.side = 1}), true},
                                     {diffusion({.side = 7, .roughness = 0.5}), true},
                                     {diffusion({.side = 7, .fixed_walls = false}), true},
                                     {windy_matrix(), false}}) {
    const Problem problem = problem_of(scaled(0.125, a));
    const auto inverse = make_dense_inverse(system_of(problem.matrix, symmetric));
    EXPECT_LT(relative_residual(problem, applied(*inverse, problem.rhs.values)), 1e-13);
  }
}

YOKE_SUITE(PlainMethods, every_placement());

TEST_P(PlainMethods, JacobiDoesTheStepsThatAreAskedFor) {
  Problem problem = loaded_problem(windy_matrix());
  std::vector<double> wanted = random_values(problem.matrix.rows, 1);
  problem.guess = column_of(wanted);
  const std::vector<double> diagonal = diagonal_of(problem.matrix);
  for (int step = 0; step < 5; ++step) {
    const auto r = plus(problem.rhs.values, -1, product(problem.matrix, wanted));
    for (std::size_t i = 0; i < r.size(); ++i) wanted[i] += 0.7 * r[i] / diagonal[i];
  }
  const Solution solution =
      solve_at(GetParam(), problem, "method = 'jacobi'\nomega = 0.7\niterations = 5");
  EXPECT_LT(relative_error(solution.x.values, wanted), 1e-14);
}

TEST_P(PlainMethods, ConvergeAloneInEitherPrecision) {
  const Problem problem = loaded_problem(diffusion({.side = 9, .wind = 0.5, .reaction = 2}));
  for (const std::string method : {"jacobi", "sor", "chebyshev", "ilu", "amg", "direct"}) {
    for (const std::string precision : {"\nprecision = 'double'", "\nprecision = 'single'"}) {
      const std::string settings = "method = '" + method + "'";
      const Solution solution = solve_at(GetParam(), problem, settings + precision);
      EXPECT_TRUE(is_solved(problem, solution));
      EXPECT_EQ(label_of(solution.report.settings.solver), method);
    }
  }
}

TEST_P(PlainMethods, ReportDivergenceWithAFiniteIterate) {
  const Problem problem = loaded_problem(diffusion({.side = 9, .reaction = -3}));
  const auto [x, report] = solve_at(GetParam(), problem, "method = 'jacobi'");
  EXPECT_EQ(report.status, Status::not_converged);
  EXPECT_EQ(report.reason, Reason::divergence);
  EXPECT_LE(relative_residual(problem, x.values), 1);
}

TEST_P(PlainMethods, NeedADiagonalUnlessTheyPivot) {
  // Its symmetry keeps its rows from being matched to other columns.
  const Problem problem = problem_of(matrix_from_rows(30, 30, [](Index i) {
    return Row{{i ^ 1, 1.0 + (i | 1)}};
  }));
  for (const std::string method : {"jacobi", "sor", "amg"}) {
    const Report report = solve_at(GetParam(), problem, "method = '" + method + "'").report;
    EXPECT_EQ(report.reason, Reason::setup_failed) << method;
  }
  EXPECT_TRUE(is_solved(problem, solve_at(GetParam(), problem, "method = 'direct'")));
}

}  // namespace
}  // namespace yoke
