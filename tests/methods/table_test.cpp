#include <set>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/core/settings_keys.hpp"
#include "yoke/methods/build.hpp"
#include "yoke/sparse/algebra/scaling.hpp"

// These walk the table, so a new row is tested with no edit here.
namespace yoke {
namespace {

TEST(MethodTable, GivesEachMethodOneNameAndOneWayToBuildIt) {
  std::set<std::string_view> words;
  for (const Method& method : all_methods()) {
    SCOPED_TRACE(method.name);
    EXPECT_TRUE(words.insert(method.name).second);
    EXPECT_TRUE(method.alias.empty() || words.insert(method.alias).second);
    const int ways = int{method.is_krylov()} + int{static_cast<bool>(method.step)};
    EXPECT_EQ(ways, method.name == "auto" ? 0 : 1);
  }
  EXPECT_THROW(method_named("sorcery"), std::out_of_range);
}

TEST(MethodTable, ListsOnlyKeysThatUsersCanType) {
  std::set<std::string_view> keys;
  const SolverSettings any;
  for_each_key(any, [&](std::string_view key, const auto&...) { keys.insert(key); });
  for (const Method& method : all_methods()) {
    for (const std::string_view key : method.keys) EXPECT_TRUE(keys.contains(key)) << key;
  }
}

YOKE_SUITE(EachMethod, every_placement());

TEST_P(EachMethod, FindsAKnownSolutionAsASolverOrAPreconditioner) {
  Problem problem = loaded_problem(diffusion({.side = 12, .roughness = 0.5}));
  const std::vector<double> exact = random_values(problem.matrix.rows, 5);
  problem.rhs.values = product(problem.matrix, exact);
  for (const Method& method : all_methods()) {
    // These two need a mesh, so the tests of cases have them.
    if (method.name == "gmg" || method.name == "auxiliary-space") continue;
    if (method.is_callers) continue;
    for (const char* precision : {"double", "single"}) {
      const std::string name = "'" + std::string(method.name) + "'";
      const std::string settings =
          (method.is_krylov() ? "method = " + name + "\npreconditioner = 'jacobi'"
                              : "method = 'gmres'\npreconditioner = " + name) +
          "\nrtol = 1e-10\nprecision = '" + precision + "'";
      SCOPED_TRACE(settings);
      const Solution solution = solve_at(GetParam(), problem, settings);
      EXPECT_TRUE(is_solved(problem, solution, 1e-10));
      EXPECT_LT(relative_error(solution.x.values, exact), 1e-7);
    }
  }
}

YOKE_SUITE(NestedMethods, every_placement());

TEST_P(NestedMethods, SeeTheProfileOfTheirOwnMatrix) {
  const HostMatrix matrix = diffusion({.side = 6});
  HostMatrix negated = matrix;
  for (double& value : negated.values) value *= -4;
  const MatrixProfile of_parent = profile_matrix(on_device(matrix));
  const MatrixInfo parent{.profile = [&]() -> const MatrixProfile& { return of_parent; },
                          .relaxed_block_size = [] { return 1; }};
  const System<double> level = system_of(negated, true);
  const System<float> rounded{scale<float>({}, level.matrix, {}), nullptr, true};
  for (const MatrixInfo& own : {info_of_level(level, parent), info_of_level(rounded, parent)}) {
    EXPECT_EQ(own.profile().negative_diagonals, matrix.rows);
    EXPECT_NEAR(own.profile().largest_row / of_parent.largest_row, 4, 1e-6);
    EXPECT_TRUE(own.profile().may_be_definite());
  }
}

TEST_P(NestedMethods, MayBeLeftToAutoOnALevel) {
  const Problem problem = loaded_problem(diffusion({.side = 40, .roughness = 0.5}));
  for (const std::string precision : {"double", "single"}) {
    const Solution solution =
        solve_at(GetParam(), problem,
                 "method = 'gcr'\nprecision = '" + precision +
                     "'\npreconditioner = {method = 'amg', smoother = {method = 'cg', iterations = "
                     "2, preconditioner = 'auto'}, coarse = 'direct'}");
    EXPECT_TRUE(is_solved(problem, solution));
    EXPECT_LT(solution.report.iterations, 10);
  }
}

}  // namespace
}  // namespace yoke
