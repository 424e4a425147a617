#include "yoke/staging/real_form.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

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
  const HostMatrix matrix = real_form(problem).matrix;
  EXPECT_THAT(matrix.row_starts, ElementsAre(0, 2, 4, 5, 6));
  EXPECT_THAT(matrix.column_of, ElementsAre(0, 2, 1, 3, 0, 1));
  EXPECT_THAT(matrix.values, ElementsAre(2, 3, 2, 3, 3, 3));
}

TEST(RealForm, InterleavesVectorsAndComplexFormUndoesIt) {
  Problem problem = hermitian_problem();
  problem.guess = HostArray{2, 2, {1, 2, 3, 4}, {}};
  const Problem real = real_form(problem);
  EXPECT_FALSE(is_complex(real));
  EXPECT_THAT(real.rhs.values, ElementsAre(1, 5, 2, 6, 3, 7, 4, 8));
  EXPECT_THAT(real.guess->values, ElementsAre(1, 0, 2, 0, 3, 0, 4, 0));

  const HostArray back = complex_form(real.rhs);
  EXPECT_EQ(back.rows, 2);
  EXPECT_EQ(back.columns, 2);
  EXPECT_EQ(back.values, problem.rhs.values);
  EXPECT_EQ(back.imaginary, problem.rhs.imaginary);
}

TEST(RealForm, GivesTwoRealModesForEachMode) {
  Problem problem = hermitian_problem();
  problem.nullspace = HostArray{2, 1, {1, 2}, {3, 4}};
  problem.near_nullspace = HostArray{2, 1, {1, 1}, {}};
  const Problem real = real_form(problem);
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
  const Problem real = real_form(problem);
  EXPECT_EQ(real.block_size, 4);
  EXPECT_FALSE(real.coordinates);
}

TEST(IsComplex, HoldsIfAnyOnePieceIs) {
  Problem problem = hermitian_problem();
  problem.rhs.imaginary.clear();
  EXPECT_TRUE(is_complex(problem));
  problem.matrix.imaginary.clear();
  EXPECT_FALSE(is_complex(problem));
  for (const auto piece : std::initializer_list<std::optional<HostArray> Problem::*>{
           &Problem::guess, &Problem::near_nullspace, &Problem::nullspace}) {
    Problem with_piece = problem;
    with_piece.*piece = hermitian_problem().rhs;
    EXPECT_TRUE(is_complex(with_piece));
  }
  problem.rhs = hermitian_problem().rhs;
  EXPECT_TRUE(is_complex(problem));
}

}  // namespace
}  // namespace yoke
