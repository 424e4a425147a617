#include <algorithm>
#include <numeric>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/core/error.hpp"
#include "yoke/sparse/profile/matrix_profile.hpp"

namespace yoke {
namespace {

constexpr const char* iterative = "allow_direct = false\n";

double mean_of(const std::vector<double>& x) {
  return std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size());
}

YOKE_SUITE(Analyses, every_place());

TEST_P(Analyses, FindSymmetryDiagonalAndNullSpace) {
  const MatrixProfile free =
      profile_matrix(on_device(scaled(-1e150, diffusion({.fixed_walls = false}))));
  EXPECT_TRUE(free.may_be_definite());
  EXPECT_TRUE(free.annuls_constants);
  EXPECT_EQ(free.negative_diagonals, 256);
  EXPECT_DOUBLE_EQ(free.largest_row, 4e150);
  EXPECT_DOUBLE_EQ(free.smallest_row, 2e150);

  const MatrixProfile hollow = profile_matrix(on_device(diffusion({.reaction = -4})));
  EXPECT_TRUE(hollow.symmetric);
  EXPECT_FALSE(hollow.annuls_constants);
  EXPECT_EQ(hollow.zero_diagonals, 256);
}

TEST_P(Analyses, NoticeOneEntryThatBreaksSymmetry) {
  HostMatrix a = diffusion({.roughness = 0.5});
  EXPECT_TRUE(profile_matrix(on_device(a)).symmetric);
  a.values[a.row_starts[51]] *= 1 + 1e-6;
  EXPECT_FALSE(profile_matrix(on_device(a)).symmetric);
}

YOKE_SUITE(Verdicts, every_placement());

TEST_P(Verdicts, CoverEachRightHandSide) {
  Problem problem = problem_of(diffusion({.side = 20}));
  const std::vector<double> b = problem.rhs.values;
  problem.rhs.columns = 3;
  problem.rhs.values.resize(2 * b.size());
  for (const double value : b) problem.rhs.values.push_back(-1e20 * value);
  const auto [x, report] = solve_at(GetParam(), problem, iterative);
  EXPECT_EQ(report.status, Status::converged);
  const auto column = [&x = x](int c) {
    return std::vector(x.values.begin() + c * x.rows, x.values.begin() + (c + 1) * x.rows);
  };
  const std::vector<double> zeros(400);
  EXPECT_LT(relative_error(column(0), known_solution(400)), 1e-6);
  EXPECT_EQ(column(1), zeros);
  EXPECT_LT(relative_error(column(2), plus(zeros, -1e20, known_solution(400))), 1e-6);
}

TEST_P(Verdicts, FollowEachKindOfTolerance) {
  Problem problem = problem_of(diffusion({.side = 20}));
  problem.guess = column_of(plus(known_solution(400), 1e-2, random_values(400, 1)));
  const double first = relative_residual(problem, problem.guess->values);
  for (const auto& [tolerance, allowed] : {std::pair{"rtol = 1e-5", 1e-5},
                                           {"atol = 1e-3", 1e-3 / length_of(problem.rhs.values)},
                                           {"reduction = 1e-3", 1e-3 * first}}) {
    const Solution solution =
        solve_at(GetParam(), problem, std::string("method = 'cg'\n") + tolerance);
    EXPECT_TRUE(is_solved(problem, solution, allowed));
    EXPECT_GT(solution.report.residual, allowed / 20) << tolerance;
    EXPECT_NEAR(solution.report.initial_residual, first, 1e-12);
  }
}

TEST_P(Verdicts, WaitForTheLeastIterations) {
  Problem problem = problem_of(diffusion({.side = 20}));
  problem.guess = column_of(plus(known_solution(400), 1e-10, random_values(400, 1)));
  for (const int least : {0, 1, 3}) {
    const std::string settings = "method = 'cg'\nmin_iterations = " + std::to_string(least);
    const Solution solution = solve_at(GetParam(), problem, settings);
    EXPECT_TRUE(is_solved(problem, solution));
    EXPECT_EQ(solution.report.iterations, least);
  }
}

TEST_P(Verdicts, NeverRelaxTheUsersTolerance) {
  const Problem problem = loaded_problem(diffusion({.side = 20}));
  const auto [x, report] = solve_at(GetParam(), problem, "method = 'cg'\nrtol = 1e-19");
  EXPECT_EQ(report.status, Status::not_converged);
  EXPECT_EQ(report.reason, Reason::rounding_limit);
  EXPECT_LT(relative_residual(problem, x.values), 1e-13);
}

TEST_P(Verdicts, SeePastRowsWithAPenalty) {
  const HostMatrix plain = diffusion({.side = 20, .fixed_walls = false});
  const Problem problem = problem_of(matrix_from_rows(400, 400, [&](Index i) {
    Row row = row_of(plain, i);
    if (i < 20) row.emplace_back(i, 1e30);
    return row;
  }));
  const Solution solution = solve_at(GetParam(), problem, iterative);
  EXPECT_TRUE(is_solved(problem, solution));
  EXPECT_LT(relative_error(solution.x.values, known_solution(400)), 1e-4);
}

TEST_P(Verdicts, TellConsistentSingularSystemsFromOthers) {
  for (const std::string settings : {"", iterative}) {
    Problem problem = problem_of(diffusion({.side = 20, .fixed_walls = false, .roughness = 0.5}));
    const Solution solution = solve_at(GetParam(), problem, settings);
    EXPECT_TRUE(is_solved(problem, solution));
    EXPECT_NEAR(mean_of(solution.x.values), 0, 1e-13);

    problem.rhs.values[0] += 1;
    const Report report = solve_at(GetParam(), problem, settings).report;
    EXPECT_EQ(report.status, Status::not_converged);
    EXPECT_EQ(report.reason, Reason::inconsistent);
  }
}

TEST_P(Verdicts, RemoveTheGivenNullSpaceFromBAndX) {
  const std::vector<double> scales = plus(std::vector<double>(400, 2), 1, random_values(400, 1));
  const Problem clean =
      problem_of(scaled(scales, diffusion({.side = 20, .fixed_walls = false}), scales));
  std::vector<double> null = scales;
  for (double& value : null) value = 1 / value;
  Problem problem = clean;
  problem.rhs.values = plus(clean.rhs.values, 5, null);
  problem.nullspace = column_of(null);
  const Solution solution = solve_at(GetParam(), problem, iterative);
  EXPECT_TRUE(is_solved(clean, solution));
  EXPECT_NEAR(inner_product(solution.x.values, null), 0, 1e-11);
}

TEST_P(Verdicts, RepeatToTheBitFromTheReportedSettings) {
  for (const double wind : {0, 1}) {
    const Problem problem = loaded_problem(diffusion({.side = 30, .wind = wind}));
    const Solution first = solve_at(GetParam(), problem, iterative);
    EXPECT_TRUE(is_solved(problem, first));
    EXPECT_EQ(solve_at(GetParam(), problem, first.report.settings.solver).x.values, first.x.values);
  }
}

TEST_P(Verdicts, ComeForFewerRowsThanParts) {
  for (const Index rows : {1, 2, 3}) {
    const Problem problem = problem_of(diffusion({.dimensions = 1, .side = rows}));
    EXPECT_TRUE(is_solved(problem, solve_at(GetParam(), problem, iterative)));
  }
}

TEST(Verdict, DoesNotDependOnTheThreads) {
  const Problem problem = loaded_problem(diffusion({.dimensions = 3, .side = 32}));
  const Solution one = solve_at({}, problem, "", 1);
  EXPECT_TRUE(is_solved(problem, one));
  EXPECT_EQ(solve_at({}, problem, "", 2).x.values, one.x.values);
}

TEST(Verdict, IsRefusedForArraysThatDoNotFit) {
  Problem problem = problem_of(diffusion({.side = 4}));
  problem.block_size = 3;
  EXPECT_THROW(solve_at({}, problem), InputError);
  problem.block_size.reset();
  problem.coordinates = column_of(std::vector<double>(5));
  EXPECT_THROW(solve_at({}, problem), InputError);
  problem.coordinates.reset();
  problem.guess = column_of(std::vector<double>(15));
  EXPECT_THROW(solve_at({}, problem), InputError);
}

}  // namespace
}  // namespace yoke
