#include <string>

#include "support/places.hpp"
#include "support/reference.hpp"

namespace yoke {
namespace {

constexpr const char* iterative = "allow_direct = false\n";

/// The entries of all levels over those of the finest.
double complexity_of(const Report& report) {
  double entries = 0;
  for (const LevelReport& level : report.levels) entries += static_cast<double>(level.entries);
  return entries / static_cast<double>(report.levels[0].entries);
}

struct Bounds {
  int iterations;
  double complexity;
};

/// The first choice of `auto` is multigrid and stays within the bounds. Returns its iterations.
int expect_within(const Bounds& bounds, const Place& place, const Problem& problem,
                  const std::string& settings = iterative) {
  const Solution solution = solve_at(place, problem, settings);
  const Report& report = solution.report;
  EXPECT_TRUE(is_solved(problem, solution));
  EXPECT_TRUE(report.attempts.empty()) << report.choice;
  EXPECT_GT(report.levels.size(), 1U);
  EXPECT_LE(report.iterations, bounds.iterations);
  EXPECT_LE(complexity_of(report), bounds.complexity);
  return report.iterations;
}

/// The same on one part and on three, whose iterations are within a fifth of each other.
void expect_on_any_parts(const Bounds& bounds, const Place& place, const Problem& problem) {
  const int whole = expect_within(bounds, place, problem);
  const int cut = expect_within(bounds, {place.device, Split::three_parts}, problem);
  EXPECT_NEAR(cut, whole, 0.2 * whole);
}

/// Also with values that are not round, and with each unknown in a unit that is up to 1% off.
void expect_however_scaled(const Bounds& bounds, const Place& place, Problem problem) {
  expect_on_any_parts(bounds, place, problem);
  problem.matrix = scaled(1.2345, problem.matrix);
  expect_within(bounds, place, problem);
  const Index rows = problem.matrix.rows;
  const std::vector<double> units =
      plus(std::vector<double>(rows, 1), 0.01, random_values(rows, 3));
  problem.matrix = scaled(units, problem.matrix, units);
  expect_within(bounds, place, problem);
}

YOKE_SUITE(Convergence, every_device());

TEST_P(Convergence, Poisson2d) {
  expect_however_scaled({17, 1.45}, GetParam(), loaded_problem(diffusion({.side = 64})));
}

TEST_P(Convergence, Poisson3d) {
  expect_however_scaled({15, 1.55}, GetParam(),
                        loaded_problem(diffusion({.dimensions = 3, .side = 16})));
}

TEST_P(Convergence, NegativePoisson) {
  expect_on_any_parts({17, 1.45}, GetParam(), loaded_problem(scaled(-1, diffusion({.side = 48}))));
}

TEST_P(Convergence, Convection) {
  expect_however_scaled({8, 1.55}, GetParam(),
                        loaded_problem(diffusion({.dimensions = 3, .side = 16, .wind = 3})));
}

TEST_P(Convergence, Jumps) {
  expect_however_scaled({16, 1.7}, GetParam(),
                        loaded_problem(diffusion({.dimensions = 3, .side = 16, .jump = 1e4})));
}

TEST_P(Convergence, Elasticity2d) {
  expect_however_scaled({16, 1.3}, GetParam(), elasticity(2, 28));
}

TEST_P(Convergence, Elasticity3d) {
  expect_however_scaled({16, 1.3}, GetParam(), elasticity(3, 8));
}

TEST_P(Convergence, ElasticityGainsFromRotationsHoweverTheyAreGiven) {
  Problem problem = elasticity(2, 28);
  const std::vector<double> places = problem.coordinates->values;
  const int with_coordinates = expect_within({16, 1.3}, GetParam(), problem);
  for (double& value : problem.coordinates->values) value += 1e7;
  expect_within({with_coordinates + 1, 1.3}, GetParam(), problem);

  problem.coordinates.reset();
  EXPECT_GT(expect_within({25, 1.3}, GetParam(), problem), with_coordinates);

  const Index rows = problem.matrix.rows;
  HostArray& modes =
      problem.near_nullspace.emplace(HostArray{rows, 3, std::vector<double>(3 * rows), {}});
  for (Index i = 0; i < rows; ++i) {
    modes.values[i % 2 * rows + i] = 1;
    modes.values[2 * rows + i] = i % 2 == 0 ? -places[(rows + i) / 2] : places[i / 2];
  }
  expect_on_any_parts({with_coordinates + 2, 1.3}, GetParam(), problem);
}

TEST_P(Convergence, NonSymmetricBlocks) {
  const HostMatrix nodes = diffusion({.side = 24, .wind = 1});
  const Index rows = 4 * nodes.rows;
  const HostMatrix a = matrix_from_rows(rows, rows, [&](Index i) {
    Row row;
    for (const auto& [node, value] : row_of(nodes, i / 4)) {
      for (int c = 0; c < 4; ++c)
        row.emplace_back(4 * node + c, value * (c == i % 4 ? 1 : 0.1 * c));
    }
    return row;
  });
  expect_on_any_parts({8, 1.4}, GetParam(), loaded_problem(a));
}

// Rounding leaves a different tiny pivot on the coarsest level at each size.
TEST_P(Convergence, PureNeumannInSinglePrecision) {
  for (const Index side : {18, 24, 33, 36}) {
    expect_within({17, 1.5}, GetParam(),
                  problem_of(diffusion({.side = side, .fixed_walls = false, .roughness = 0.5})),
                  "allow_direct = false\nprecision = 'single'");
  }
}

// From 200,000 entries on, the hierarchy is in half precision.
TEST_P(Convergence, PureNeumannInHalfPrecision) {
  const Problem problem =
      problem_of(diffusion({.dimensions = 3, .side = 32, .fixed_walls = false, .roughness = 0.3}));
  ASSERT_GT(problem.matrix.entries(), 200000);
  expect_within({15, 1.55}, {GetParam().device, Split::three_parts}, problem);
}

std::vector<Place> fast_devices() {
  std::vector<Place> places = every_device();
  std::erase_if(places, [](const Place& place) { return place.device == "debug"; });
  return places;
}

YOKE_SUITE(ReducedPrecision, fast_devices());

TEST_P(ReducedPrecision, CostsAlmostNoIterations) {
  for (const Problem& problem :
       {loaded_problem(scaled(1.2345, diffusion({.side = 202}))),
        loaded_problem(diffusion({.dimensions = 3, .side = 32, .jump = 1e4, .roughness = 0.3})),
        loaded_problem(diffusion({.dimensions = 3, .side = 32, .wind = 1.2345})),
        elasticity(3, 11)}) {
    ASSERT_GT(problem.matrix.entries(), 200000);
    const int in_double =
        expect_within({18, 1.7}, GetParam(), problem, "allow_direct = false\nprecision = 'double'");
    expect_on_any_parts({in_double + 2, 1.7}, GetParam(), problem);
  }
}

TEST_P(ReducedPrecision, CopesWithPureNeumannInEveryCycle) {
  for (const Diffusion& grid :
       {Diffusion{.side = 202, .fixed_walls = false, .roughness = 0.3},
        Diffusion{.dimensions = 3, .side = 32, .fixed_walls = false, .roughness = 0.3}}) {
    const Problem problem = problem_of(diffusion(grid));
    for (const std::string cycle : {"cycle = 'v'", "cycle = 'w'"}) {
      expect_within({17, 1.55}, GetParam(), problem, cycle);
    }
  }
}

}  // namespace
}  // namespace yoke
