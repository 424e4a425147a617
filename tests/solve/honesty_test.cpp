#include <fmt/format.h>

#include <cmath>
#include <random>

#include "support/places.hpp"
#include "support/reference.hpp"

// Whatever the matrix, the settings and the place, the report is true of the x that comes with it.
namespace yoke {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  unsigned below(std::size_t end) { return engine_() % end; }
  bool one_in(int count) { return below(count) == 0; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return std::data(choices)[below(choices.size())];
  }
  std::vector<double> factors(Index count, double decades) {
    std::vector<double> values = random_values(count, engine_());
    for (double& value : values) value = std::pow(10, decades * value / 2);
    return values;
  }

 private:
  std::mt19937 engine_;
};

HostMatrix any_matrix(Dice& dice) {
  const auto side = static_cast<Index>(2 + dice.below(17));
  switch (dice.below(6)) {
    case 0:
      return random_matrix(side * 4, side * 4, {1, dice.among({0, 3}), 4}, dice.below(1000));
    case 1:
      return spelt_out(jacobian(diffusion({.side = 2 + side / 3}), dice.among({2, 3, 5})));
    case 2:
      return elasticity(2, 2 + side / 2).matrix;
    default:
      return diffusion({.side = side,
                        .fixed_walls = !dice.one_in(4),
                        .wind = dice.among({0.0, 0.0, 1.0, 1e3}),
                        .reaction = dice.among({0.0, 0.0, 1e-12, 1.0, -0.3, -4.0}),
                        .jump = dice.among({1.0, 1e4, 1e12}),
                        .roughness = dice.among({0.0, 0.9})});
  }
}

Problem any_problem(Dice& dice) {
  HostMatrix a = any_matrix(dice);
  const Index rows = a.rows;
  const std::vector<double> left = dice.factors(rows, dice.among({0.0, 0.0, 6.0, 20.0}));
  const std::vector<double> right =
      dice.one_in(2) ? left : dice.factors(rows, dice.among({0.0, 6.0}));
  a = scaled(dice.among({1.0, 1.0, -1.0, 1e-60, 1e60}), scaled(left, std::move(a), right));
  return dice.one_in(2) ? problem_of(std::move(a)) : loaded_problem(std::move(a));
}

std::string any_solver(Dice& dice) {
  std::string keys = fmt::format("max_iterations = {}\n", dice.among({3, 60, 60, 200}));
  keys += dice.among({"", "", "precision = 'single'\n"});
  keys += dice.among({"", "allow_direct = false\n", "allow_direct = false\n"});
  if (dice.one_in(3)) return keys;
  if (dice.one_in(4)) {
    return keys +
           fmt::format("method = '{}'\n", dice.among({"jacobi", "sor", "amg", "ilu", "direct"}));
  }
  keys += fmt::format("method = '{}'\n",
                      dice.among({"cg", "cr", "minres", "gcr", "gmres", "bicgstab"}));
  return keys + fmt::format("preconditioner = {}\n",
                            dice.among({"'auto'", "'none'", "'jacobi'", "'chebyshev'", "'sor'",
                                        "'ilu'", "'amg'", "'direct'",
                                        "{ method = 'cg', rtol = 0.1, max_iterations = 5 }"}));
}

/// What rounding may make of the relative residual, in two ways of adding it up.
double blur_of(Problem problem, std::vector<double> x) {
  for (double& value : problem.matrix.values) value = std::fabs(value);
  for (double& value : x) value = std::fabs(value);
  return 1e-15 * (1 + length_of(product(problem.matrix, x)) / length_of(problem.rhs.values));
}

TEST(Honesty, NoRandomSolveClaimsMoreThanItReached) {
  constexpr unsigned trials = 600;
  const std::vector<Place> places = every_placement();
  unsigned converged = 0;
  for (unsigned seed = 0; seed < trials; ++seed) {
    Dice dice(seed);
    const Problem problem = any_problem(dice);
    const double rtol = dice.among({1e-3, 1e-8, 1e-8, 1e-13});
    const std::string solver = any_solver(dice) + fmt::format("rtol = {}", rtol);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, solver));

    const auto [x, report] = solve_at(places[dice.below(places.size())], problem, solver);
    const double residual = relative_residual(problem, x.values);
    const double blur = blur_of(problem, x.values) + 1e-6 * residual;
    ASSERT_NEAR(report.residual, residual, blur);
    ASSERT_NE(report.status, Status::unchecked);
    if (report.status != Status::converged) continue;
    ASSERT_LE(residual, rtol + std::min(blur, rtol));
    ++converged;
  }
  // Both outcomes are common, or the test would show little.
  EXPECT_GT(converged, trials / 5);
  EXPECT_LT(converged, trials * 4 / 5);
}

}  // namespace
}  // namespace yoke
