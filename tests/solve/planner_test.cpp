#include <cmath>
#include <random>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/methods/krylov/forecast.hpp"
#include "yoke/methods/method.hpp"
#include "yoke/solve/planning/wave_forecast.hpp"
#include "yoke/sparse/ordering/separators.hpp"

namespace yoke {
namespace {

TEST(ConvergenceForecast, FollowsTheGaugeWhileTheResidualRises) {
  ConvergenceForecast forecast(1e-8);
  for (int k = 1; k <= 30; ++k) forecast.add(k, std::pow(0.5, k) * (k % 2 == 0 ? 3 : 1));
  EXPECT_NEAR(forecast.remaining(), std::log2(30 / 1e-8), 1e-9);
}

TEST(ConvergenceForecast, IsZeroAtFirstAndInfiniteOnAPlateau) {
  ConvergenceForecast forecast(1e-8);
  for (int k = 0; k < 5; ++k) forecast.add(1, 1);
  EXPECT_EQ(forecast.remaining(), 0);
  for (int k = 0; k < 15; ++k) forecast.add(1, 1);
  EXPECT_EQ(forecast.remaining(), HUGE_VAL);
}

/// Eight entries a row in random columns, beside the given diagonal.
HostMatrix random_graph(Index rows, double diagonal) {
  std::mt19937 engine(1);
  return matrix_from_rows(rows, rows, [&](Index i) {
    Row row{{i, diagonal}};
    for (int k = 0; k < 8; ++k) row.emplace_back(engine() % rows, 1);
    return row;
  });
}

YOKE_SUITE(Separators, every_place());

// George, "Nested dissection of a regular finite element mesh": 829/84 n³ multiplications.
TEST_P(Separators, GiveTheFlopsOfAGridWithinAFactorOfThree) {
  for (const Index side : {100, 300}) {
    const FillEstimate fill = estimate_fill(on_device(diffusion({.side = side})), 1);
    const double known = 2 * 829.0 / 84 * std::pow(side, 3);
    EXPECT_GT(fill.flops, known / 3);
    EXPECT_LT(fill.flops, known * 3);
    EXPECT_FALSE(fill.is_of_network);
  }
}

TEST_P(Separators, GrowAsTheSixthPowerOfTheSideOfACube) {
  const auto flops = [&](Index side) {
    return estimate_fill(on_device(diffusion({.dimensions = 3, .side = side})), 1).flops;
  };
  EXPECT_NEAR(std::log2(flops(40) / flops(20)), 6, 0.4);
}

TEST_P(Separators, AreSmallInAChainAndLargeInARandomGraph) {
  constexpr Index rows = 4000;
  EXPECT_LT(estimate_fill(on_device(diffusion({.dimensions = 1, .side = rows})), 1).entries,
            5 * rows);
  EXPECT_GT(estimate_fill(on_device(random_graph(rows, 10)), 1).entries, 0.1 * rows * rows);
}

YOKE_SUITE(SmallEigenvalues, every_place());

// Pairs of rows [1 -1; -1 1] annul their sum, and one sweep takes out all else.
TEST_P(SmallEigenvalues, AreCountedToWithinTheNoise) {
  constexpr Index rows = 12000;
  for (const Index paired : {0, rows / 3, rows}) {
    const HostMatrix a = matrix_from_rows(rows, rows, [&](Index i) {
      return i < paired ? Row{{i, 1}, {i ^ 1, -1}} : Row{{i, 3}};
    });
    EXPECT_NEAR(share_of_small_eigenvalues(on_device(a)), 0.5 * paired / rows, 0.02);
  }
}

TEST_P(SmallEigenvalues, AreFewInAHelmholtzMatrix) {
  const HostMatrix a = diffusion({.dimensions = 3, .side = 20, .reaction = -0.2});
  EXPECT_LT(share_of_small_eigenvalues(on_device(a)), 0.05);
}

Report report_of(const Problem& problem, const std::string& settings = "") {
  const Solution solution = solve_at({}, problem, settings);
  EXPECT_TRUE(is_solved(problem, solution));
  EXPECT_LT(relative_error(solution.x.values, known_solution(problem.matrix.rows)), 1e-4);
  return solution.report;
}

std::string first_choice_for(HostMatrix matrix, const std::string& settings = "") {
  const Report report = report_of(problem_of(std::move(matrix)), settings);
  EXPECT_TRUE(report.attempts.empty());
  return label_of(report.settings.solver);
}

TEST(Planner, FactorsASmallMatrixUnlessItWouldFillUp) {
  EXPECT_EQ(first_choice_for(diffusion({.side = 70})), "direct");
  EXPECT_EQ(first_choice_for(random_graph(5000, 10)), "bicgstab + jacobi");
}

TEST(Planner, TakesMultigridForDiffusionAndJacobiAfterAShortTimeStep) {
  EXPECT_EQ(first_choice_for(diffusion({.side = 200})), "cg + amg");
  EXPECT_EQ(first_choice_for(diffusion({.side = 200, .reaction = 2})), "cg + jacobi");
}

TEST(Planner, FactorsManyWavesInAPlaneAndIteratesOnFewInACube) {
  EXPECT_EQ(first_choice_for(diffusion({.side = 150, .reaction = -0.17})), "direct");
  EXPECT_EQ(first_choice_for(diffusion({.dimensions = 3, .side = 36, .reaction = -0.03})),
            "minres + amg");
}

TEST(Planner, NeedsNoDirectSolveForWavesAtAnySize) {
  for (Index side = 20; side <= 25; ++side) {
    const double wavenumber = 2 * M_PI * 2.9 / (side + 1);
    const HostMatrix a =
        diffusion({.dimensions = 3, .side = side, .reaction = -wavenumber * wavenumber});
    report_of(problem_of(a), "allow_direct = false");
  }
}

// Random signs on the unknowns hide the smooth errors from multigrid.
TEST(Planner, LeavesASlowIterationEarlyForFactorsThatAreForecastToBeFaster) {
  HostMatrix a = diffusion({.side = 300});
  std::vector<double> signs = random_values(a.rows, 3);
  for (double& sign : signs) sign = sign < -0.95 ? -1 : 1;
  const Report report = report_of(problem_of(scaled(signs, std::move(a), signs)));
  EXPECT_EQ(label_of(report.settings.solver), "direct");
  ASSERT_EQ(report.attempts.size(), 1);
  EXPECT_LT(report.attempts[0].iterations, 40);
  EXPECT_NE(report.attempts[0].message.find("forecast to finish sooner"), std::string::npos);
}

TEST(Planner, SaysWhatItSawAndWhatWouldHelpWhenAllFails) {
  const Report report =
      solve_at({}, loaded_problem(random_graph(2000, 1)), "allow_direct = false").report;
  EXPECT_EQ(report.status, Status::not_converged);
  for (const char* words : {"not symmetric, with a positive diagonal", "allow_direct is false"}) {
    EXPECT_NE(report.message.find(words), std::string::npos) << report.message;
  }
}

}  // namespace
}  // namespace yoke
