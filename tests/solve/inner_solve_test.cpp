#include <array>
#include <string>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/methods/build.hpp"
#include "yoke/methods/krylov/krylov.hpp"

namespace yoke {
namespace {

constexpr Index side = 14;
constexpr Index edges = 2 * side * side;

/// Were all alike, constants would be in the null space, and Yoke would find and remove them.
double direction_of(Index edge) { return edge % 3 == 0 ? -1 : 1; }

/// The edges round a square of a periodic grid, with their directions.
Row rim_of(Index square) {
  const Index right = square / side * side + (square + 1) % side;
  const Index above = (square + side) % (side * side);
  Row rim{{2 * square, 1}, {2 * right + 1, 1}, {2 * above, -1}, {2 * square + 1, -1}};
  for (auto& [edge, sign] : rim) sign *= direction_of(edge);
  return rim;
}

/// Curl-curl with a core of steel. Half of all vectors are gradients, and in its null space.
HostMatrix curl_curl() {
  const HostMatrix curl = matrix_from_rows(side * side, edges, rim_of);
  std::vector<double> reluctivity(side * side, 1);
  std::fill_n(reluctivity.begin(), 4 * side, 1 / 200.0);
  return product(transposed(curl), scaled(reluctivity, curl, std::vector<double>(edges, 1)));
}

/// `share` of b is the gradient of noise, which no x can match.
Problem singular_problem(double share) {
  Problem problem = problem_of(curl_curl());
  const std::vector<double> potential = random_values(side * side, 7);
  std::vector<double> gradient(edges);
  for (Index node = 0; node < side * side; ++node) {
    gradient[2 * node] = potential[node / side * side + (node + 1) % side] - potential[node];
    gradient[2 * node + 1] = potential[(node + side) % (side * side)] - potential[node];
  }
  for (Index edge = 0; edge < edges; ++edge) gradient[edge] *= direction_of(edge);
  EXPECT_LT(length_of(product(problem.matrix, gradient)), 1e-13);
  std::vector<double>& b = problem.rhs.values;
  b = plus(b, share * length_of(b) / length_of(gradient), gradient);
  return problem;
}

std::string nested(const std::string& outer, const std::string& inner) {
  return "method = '" + outer + "'\nrtol = 1e-10\npreconditioner = { " + inner + " }";
}

/// No preconditioner, which counts the iterations of the method that it serves.
class Counter final : public Solver<double> {
 public:
  Counter(MatrixOperatorPtr<double> matrix, int& count)
      : Solver(std::move(matrix)), count_(count) {}
  void apply(const Vector<double>& b, Vector<double>& x) override {
    ++count_;
    combine(x, {b});
  }

 private:
  int& count_;
};

std::unique_ptr<Krylov<double>> inner_solver(std::string_view method, const System<double>& system,
                                             double reduction, int& count) {
  return make_iteration<double>(method_named(method),
                                {system.product,
                                 std::make_unique<Counter>(system.product, count),
                                 {.reduction = reduction, .max_iterations = 1000}});
}

YOKE_SUITE(InnerSolves, every_placement());

TEST_P(InnerSolves, SurviveATraceOfTheNullSpace) {
  const std::array<std::array<std::string, 2>, 7> pairs{
      {{"cg", "method = 'cg', rtol = 1e-3"},
       {"cg", "method = 'cr', rtol = 1e-3"},
       {"cg", "method = 'cr', rtol = 1e-3, preconditioner = 'jacobi', format = 'jds'"},
       {"cg", "method = 'cg', rtol = 1e-3, precision = 'single'"},
       {"cg", "method = 'cr', rtol = 1e-3, precision = 'single'"},
       {"cg", "method = 'cg', rtol = 1e-3, preconditioner = 'jacobi'"},
       {"gcr", "method = 'sor', rtol = 1e-3"}}};
  for (const double share : {0.0, 1e-11, 4e-11}) {
    const Problem problem = singular_problem(share);
    for (const auto& [outer, inner] : pairs) {
      SCOPED_TRACE(testing::Message() << share << " " << inner);
      const Solution solution = solve_at(GetParam(), problem, nested(outer, inner));
      EXPECT_TRUE(is_solved(problem, solution, 1e-10));
      EXPECT_LE(solution.report.iterations, 6);
      EXPECT_LT(length_of(solution.x.values), 2 * length_of(known_solution(edges)));
    }
  }
}

TEST_P(InnerSolves, LeaveTheBestIterateWhereTheOuterTargetIsOutOfReach) {
  const Problem problem = singular_problem(1e-8);
  for (const std::string inner : {"cg", "cr"}) {
    const std::string settings = nested("cg", "rtol = 1e-3, method = '" + inner + "'");
    const auto [x, report] = solve_at(GetParam(), problem, settings);
    EXPECT_EQ(report.status, Status::not_converged);
    EXPECT_LT(report.iterations, 30) << inner;
    EXPECT_LT(relative_residual(problem, x.values), 1e-5) << inner;
  }
}

TEST_P(InnerSolves, OfAFixedCountSolveASingularSystem) {
  const Problem problem = singular_problem(0);
  for (const auto& [outer, inner] : {std::pair{"cg", "cg"}, {"cg", "cr"}, {"gcr", "sor"}}) {
    const std::string counted = "iterations = 20, method = '" + std::string(inner) + "'";
    EXPECT_TRUE(is_solved(problem, solve_at(GetParam(), problem, nested(outer, counted)), 1e-10));
  }
}

TEST_P(InnerSolves, AimAtATenthOfTheOuterTargetAtMost) {
  const Problem problem = loaded_problem(diffusion({.side = 20}));
  const Solution solution =
      solve_at(GetParam(), problem,
               "method = 'cg'\nrtol = 1e-4\npreconditioner = { method = 'cg', rtol = 1e-12 }");
  EXPECT_EQ(solution.report.iterations, 1);
  EXPECT_LT(relative_residual(problem, solution.x.values), 1e-5);
  EXPECT_GT(relative_residual(problem, solution.x.values), 3e-6);
}

TEST_P(InnerSolves, StopAndReturnTheirBestIterateWhereTheToleranceIsOutOfReach) {
  const Problem problem = singular_problem(1e-3);
  const System<double> system = system_of(problem.matrix, true);
  for (const std::string_view method : {"cg", "cr"}) {
    int count = 0;
    const auto inner = inner_solver(method, system, 1e-8, count);
    Vector<double> r = on_device(problem.rhs.values);
    Vector<double> unguarded(system.rows());
    inner->solve(r, unguarded, {.reduction = 1e-8, .max_iterations = 400}, {});
    EXPECT_GT(length_of(unguarded.to_host()), 2 * length_of(known_solution(edges)));

    count = 0;
    const std::vector<double> x = applied(*inner, problem.rhs.values);
    EXPECT_LT(relative_residual(problem, x), 1.06e-3);
    EXPECT_LT(length_of(x), 2 * length_of(known_solution(edges)));
    if (method == "cg") {
      EXPECT_LT(count, 500);
    }
  }
}

TEST_P(InnerSolves, WaitFarLessThanOnceAnIteration) {
  if (GetParam().device == "cpu") {
    GTEST_SKIP() << "only a GPU runs ahead of its host";
  }
  const Problem problem = singular_problem(0);
  const System<double> system = system_of(problem.matrix, true);
  int count = 0;
  const auto outer = make_iteration<double>(
      method_named("cg"), {system.product, inner_solver("cg", system, 1e-3, count), {}});
  Vector<double> r = on_device(problem.rhs.values);
  Vector<double> x(system.rows());
  const DeviceCounters before = device().counters();
  outer->solve(r, x, {.reduction = 1e-10, .max_iterations = 20}, {});
  EXPECT_LT(5 * (device().counters().waits - before.waits), count);
  EXPECT_LT(relative_residual(problem, x.to_host()), 2e-10);
}

}  // namespace
}  // namespace yoke
