#include "yoke/staging/real_form.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "yoke/staging/solve.hpp"

namespace yoke {
namespace {

using testing::ElementsAre;

/// [2, 3+4i; 3-4i, 0] with two right-hand sides.
Problem hermitian_problem() {
  Problem problem;
  problem.matrix = {2, 2, {0, 2, 3}, {0, 1, 0}, {2, 3, 3}, {0, 4, -4}};
  problem.rhs = {2, 2, {1, 2, 3, 4}, {5, 6, 7, 8}};
  return problem;
}

HostSystem real_form(const Problem& problem) {
  return RealForm(problem.matrix, problem, single_rank()).system();
}

TEST(RealForm, TurnsAHermitianMatrixIntoSymmetricBlocks) {
  const HostMatrix matrix = real_form(hermitian_problem()).matrix;
  EXPECT_EQ(matrix.rows, 4);
  EXPECT_EQ(matrix.columns, 4);
  EXPECT_THAT(matrix.row_starts, ElementsAre(0, 4, 8, 10, 12));
  EXPECT_THAT(matrix.column_of, ElementsAre(0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 0, 1));
  EXPECT_THAT(matrix.values, ElementsAre(2, 0, 3, -4, 0, 2, 4, 3, 3, 4, -4, 3));
}

TEST(RealForm, StoresNoZerosForARealMatrix) {
  Problem problem = hermitian_problem();
  problem.matrix.imaginary.clear();
  problem.block_size = 1;
  const HostMatrix matrix = real_form(problem).matrix;
  EXPECT_THAT(matrix.row_starts, ElementsAre(0, 2, 4, 5, 6));
  EXPECT_THAT(matrix.column_of, ElementsAre(0, 2, 1, 3, 0, 1));
  EXPECT_THAT(matrix.values, ElementsAre(2, 3, 2, 3, 3, 3));
}

TEST(RealForm, InterleavesVectorsAndComplexFormUndoesIt) {
  const Problem problem = hermitian_problem();
  const HostArray pairs = interleaved(problem.rhs);
  EXPECT_THAT(pairs.values, ElementsAre(1, 5, 2, 6, 3, 7, 4, 8));
  EXPECT_THAT(interleaved({2, 2, {1, 2, 3, 4}, {}}).values, ElementsAre(1, 0, 2, 0, 3, 0, 4, 0));

  const HostArray back = complex_form(pairs);
  EXPECT_EQ(back.rows, 2);
  EXPECT_EQ(back.columns, 2);
  EXPECT_EQ(back.values, problem.rhs.values);
  EXPECT_EQ(back.imaginary, problem.rhs.imaginary);
}

TEST(RealForm, GivesTwoRealModesForEachMode) {
  Problem problem = hermitian_problem();
  problem.nullspace = HostArray{2, 1, {1, 2}, {3, 4}};
  problem.near_nullspace = HostArray{2, 1, {1, 1}, {}};
  const HostSystem real = real_form(problem);
  EXPECT_EQ(real.nullspace->rows, 4);
  EXPECT_EQ(real.nullspace->columns, 2);
  EXPECT_THAT(real.nullspace->values, ElementsAre(1, 3, 2, 4, -3, 1, -4, 2));
  EXPECT_THAT(real.near_nullspace->values, ElementsAre(1, 0, 1, 0, 0, 1, 0, 1));
}

TEST(RealForm, DoublesTheBlockSizeAndDropsCoordinates) {
  Problem problem = hermitian_problem();
  EXPECT_FALSE(real_form(problem).block_size);
  problem.block_size = 2;
  problem.coordinates = HostArray{1, 2, {0, 1}, {}};
  const HostSystem real = real_form(problem);
  EXPECT_EQ(real.block_size, 4);
  EXPECT_FALSE(real.coordinates);
}

TEST(RealForm, GivesEachNodeOfARealMatrixATwin) {
  Problem problem = hermitian_problem();
  problem.matrix.imaginary.clear();
  problem.coordinates = HostArray{1, 2, {7, 8}, {}};
  problem.near_nullspace = problem.nullspace = HostArray{2, 1, {1, 2}, {}};
  const HostSystem real = real_form(problem);
  EXPECT_THAT(real.matrix.row_starts, ElementsAre(0, 2, 3, 5, 6));
  EXPECT_THAT(real.matrix.column_of, ElementsAre(0, 1, 0, 2, 3, 2));
  EXPECT_THAT(real.coordinates->values, ElementsAre(7, 7, 8, 8));
  EXPECT_THAT(real.near_nullspace->values, ElementsAre(1, 2, 1, 2));
  EXPECT_THAT(real.nullspace->values, ElementsAre(1, 2, 0, 0, 0, 0, 1, 2));
}

TEST(RealForm, IsSolvedIfAnyOnePieceIsComplex) {
  Problem real = hermitian_problem();
  real.matrix.imaginary.clear();
  real.rhs.imaginary.clear();
  const auto has_complex_x = [](const Problem& problem) {
    return solve(problem, {}, {.device = "cpu"}).x.is_complex();
  };
  EXPECT_FALSE(has_complex_x(real));
  std::vector<Problem> cases(4, real);
  cases[0].matrix = hermitian_problem().matrix;
  cases[1].rhs = hermitian_problem().rhs;
  cases[2].guess = hermitian_problem().rhs;
  cases[3].near_nullspace = hermitian_problem().rhs;
  for (const Problem& problem : cases) EXPECT_TRUE(has_complex_x(problem));
}

}  // namespace
}  // namespace yoke
