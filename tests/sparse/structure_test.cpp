#include <algorithm>
#include <array>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/sparse/algebra/multiply.hpp"
#include "yoke/sparse/algebra/scaling.hpp"
#include "yoke/sparse/algebra/transpose.hpp"
#include "yoke/sparse/blocks.hpp"

namespace yoke {
namespace {

Matrix<float> in_single(const Matrix<double>& a) { return scale<float>({}, a, {}); }

/// The block diagonal matrix that `scale` takes these values for.
HostMatrix block_diagonal(const std::vector<double>& values, int size) {
  const auto rows = static_cast<Index>(values.size() / size);
  return matrix_from_rows(rows, rows, [&](Index i) {
    Row row;
    for (int k = 0; k < size; ++k) row.emplace_back(i / size * size + k, values[i * size + k]);
    return row;
  });
}

std::vector<double> small_integers(Index count, unsigned seed) {
  return random_matrix(1, count, {count}, seed).values;
}

YOKE_SUITE(Structure, every_place());

TEST_P(Structure, SurvivesUploadAndDownload) {
  for (const HostMatrix& a : {random_matrix(50, 70, {0, 3, 20}, 1), random_matrix(4, 4, {0}, 1)}) {
    EXPECT_TRUE(same_matrix(download(on_device(a)), a));
  }
}

TEST_P(Structure, TransposesScalars) {
  for (const HostMatrix& a : {random_matrix(50, 70, {0, 3, 20}, 1), random_matrix(300, 2, {1}, 2),
                              random_matrix(9, 9, {0}, 3), random_matrix(200, 300, {200}, 4)}) {
    EXPECT_TRUE(same_matrix(download(transpose(on_device(a))), transposed(a)));
    EXPECT_TRUE(same_matrix(download(transpose(transpose(in_single(on_device(a))))), a));
  }
}

TEST_P(Structure, TransposesBlocks) {
  const HostMatrix nodes = random_matrix(20, 11, {0, 2, 5}, 1);
  EXPECT_TRUE(same_matrix(download(to_scalars(transpose(blocks_on_device(nodes, 3, 6)))),
                          transposed(with_blocks(nodes, 3, 6))));
}

// On a GPU, rows of these lengths go through each tier of tables, and b's rows set the lanes.
TEST_P(Structure, MultipliesIntoRowsOfAnyLength) {
  for (const Index b_length : {2, 10, 50}) {
    std::vector<Index> lengths;
    for (const Index columns : {0, 10, 100, 400, 1000, 2500, 6500}) {
      lengths.push_back(divide_up(columns, b_length));
    }
    const Index inner = 8000 / b_length;
    const HostMatrix a = random_matrix(9, inner, lengths, 1);
    const HostMatrix b = random_matrix(inner, 20000, {b_length}, 2);
    const HostMatrix wanted = product(a, b);
    ASSERT_GT(row_of(wanted, 6).size(), 5000U);
    EXPECT_TRUE(same_matrix(download(multiply(on_device(a), on_device(b))), wanted));
    EXPECT_TRUE(same_matrix(
        download(multiply(in_single(on_device(a)), in_single(on_device(b)), ColumnOrder::any)),
        wanted));
  }
}

TEST_P(Structure, MultipliesWhereManyTermsMeetOrNoneDo) {
  const HostMatrix a = random_matrix(600, 80, {0, 1, 40, 7}, 1);
  for (const HostMatrix& b : {random_matrix(80, 20, {15, 0, 3}, 2), random_matrix(80, 5, {0}, 3)}) {
    EXPECT_TRUE(same_matrix(download(multiply(on_device(a), on_device(b))), product(a, b)));
  }
}

// A GPU sizes its tables by a sample of the rows, which misses the few long ones.
TEST_P(Structure, MultipliesManyRowsOfWhichFewAreLong) {
  if (GetParam().device != "gpu" || GetParam().split != Split::one_part)
    GTEST_SKIP() << "only a GPU takes a sample";
  std::vector<Index> lengths(500, 3);
  lengths[7] = 60;
  const HostMatrix a = random_matrix(170000, 2000, lengths, 1);
  const HostMatrix b = random_matrix(2000, 900, {20, 24}, 2);
  EXPECT_TRUE(same_matrix(download(multiply(on_device(a), on_device(b))), product(a, b)));
}

// A GPU drafts such a product in places of one length, which the long rows do not fit.
TEST_P(Structure, MultipliesManyRowsWhoseTermsFallTogether) {
  std::vector<Index> lengths(300, 9);
  lengths[5] = 200;
  const Index rows = GetParam().device == "gpu" ? 120000 : 1200;
  const HostMatrix a = matrix_from_rows(rows, rows, [&](Index i) {
    Row row;
    for (Index k = 0; k < lengths[i % 300]; ++k) row.emplace_back((i + k) % rows, 1 + (i + k) % 5);
    return row;
  });
  EXPECT_TRUE(same_matrix(download(multiply(in_single(on_device(a)), in_single(on_device(a)))),
                          product(a, a)));
}

TEST_P(Structure, MultipliesBlocksOfEveryShape) {
  const HostMatrix a = random_matrix(9, 14, {0, 2, 10}, 1);
  const HostMatrix b = random_matrix(14, 60, {1, 0, 12}, 2);
  for (const auto& [rows, inner, columns] : std::vector<std::array<int, 3>>{{3, 3, 3},
                                                                            {3, 3, 6},
                                                                            {6, 3, 6},
                                                                            {6, 6, 6},
                                                                            {2, 2, 3},
                                                                            {1, 1, 2},
                                                                            {1, 2, 1},
                                                                            {8, 8, 8}}) {
    SCOPED_TRACE(testing::Message() << rows << " x " << inner << " x " << columns);
    const Matrix<double> left = blocks_on_device(a, rows, inner);
    const Matrix<double> right = blocks_on_device(b, inner, columns);
    const HostMatrix wanted = product(with_blocks(a, rows, inner), with_blocks(b, inner, columns));
    EXPECT_TRUE(same_matrix(download(to_scalars(multiply(left, right))), wanted));
    EXPECT_TRUE(
        same_matrix(download(to_scalars(multiply(in_single(left), in_single(right)))), wanted));
  }
}

TEST_P(Structure, FormsAGalerkinProductThroughAnUnsortedFactor) {
  const HostMatrix a = random_matrix(120, 120, {5, 9}, 1);
  const HostMatrix p = random_matrix(120, 17, {0, 1, 3}, 2);
  const Matrix<double> ap = multiply(on_device(a), on_device(p), ColumnOrder::any);
  const Matrix<double> coarse = multiply(transpose(on_device(p)), ap);
  const HostMatrix wanted = product(transposed(p), product(a, p));
  EXPECT_TRUE(same_matrix(download(coarse), wanted));
  EXPECT_TRUE(same_matrix(download(transpose(coarse)), transposed(wanted)));
}

TEST_P(Structure, GroupsIntoBlocksPaddedWithZeros) {
  for (const int size : {2, 3, 8}) {
    const HostMatrix sparse = random_matrix(15 * size, 15 * size, {0, 1, 6, 2, 0}, 1);
    const HostMatrix padded = matrix_from_rows(sparse.rows, sparse.columns, [&](Index i) {
      Row row = row_of(sparse, i);
      for (int r = 0; r < size; ++r) {
        for (const auto& entry : row_of(sparse, i / size * size + r)) {
          for (int c = 0; c < size; ++c) row.emplace_back(entry.first / size * size + c, 0);
        }
      }
      return row;
    });
    for (const HostMatrix& a : {sparse, padded}) {
      const Matrix<double> blocks = to_blocks(on_device(a, size), size);
      EXPECT_EQ(blocks.entries() * size * size, padded.entries());
      EXPECT_TRUE(same_matrix(download(to_scalars(blocks)), padded));
    }
  }
}

TEST_P(Structure, DetectsTheBlockSize) {
  const HostMatrix nodes = diffusion({.side = 12});
  for (const int size : {1, 2, 3, 4, 5, 6, 7, 8}) {
    const HostMatrix blocks = with_blocks(nodes, size, size);
    EXPECT_EQ(sample_block_size(blocks, *layout(blocks.rows, size)), size);
  }
}

TEST_P(Structure, ScalesByBlockDiagonals) {
  const HostMatrix nodes = random_matrix(20, 11, {0, 2, 5}, 1);
  for (const auto& [rows, columns] : {std::pair{1, 1}, {3, 3}, {3, 6}, {6, 3}, {1, 2}}) {
    const std::vector<double> left = small_integers(nodes.rows * rows * rows, 2);
    const std::vector<double> right = small_integers(nodes.columns * columns * columns, 3);
    const Vector<double> device_left(layout(nodes.rows)->widened(rows * rows), left.data());
    const Vector<double> device_right(layout(nodes.columns)->widened(columns * columns),
                                      right.data());
    const Matrix<double> a = blocks_on_device(nodes, rows, columns);
    const HostMatrix half_way =
        product(block_diagonal(left, rows), with_blocks(nodes, rows, columns));
    EXPECT_TRUE(
        same_matrix(download(to_scalars(scale<float>(device_left, in_single(a), {}))), half_way));
    EXPECT_TRUE(same_matrix(download(to_scalars(scale<double>(device_left, a, device_right))),
                            product(half_way, block_diagonal(right, columns))));
  }
}

TEST_P(Structure, ColoursCoupledRowsApart) {
  // The second pattern is one-sided, and the third needs more colours than a word has bits.
  for (const HostMatrix& a :
       {diffusion({}), random_matrix(200, 200, {0, 2, 9}, 1), random_matrix(70, 70, {70}, 2)}) {
    const std::vector<Index> colours = colours_of(on_device(a));
    const HostMatrix backward = transposed(a);
    for (Index i = 0; i < a.rows; ++i) {
      for (const auto& [j, value] : row_of(a, i)) ASSERT_TRUE(j == i || colours[i] != colours[j]);
      ASSERT_GE(colours[i], 0);
      ASSERT_LE(std::size_t(colours[i]), row_of(a, i).size() + row_of(backward, i).size());
    }
  }
}

// Each row takes the least colour that its neighbours of higher hash left free.
TEST_P(Structure, ColoursByGlobalRowsAlone) {
  const HostMatrix a = diffusion({});
  std::vector<std::pair<std::uint32_t, Index>> turns;
  turns.reserve(a.rows);
  for (Index i = 0; i < a.rows; ++i) turns.emplace_back(hash_of(i), i);
  std::sort(turns.rbegin(), turns.rend());
  std::vector<Index> wanted(a.rows, -1);
  for (const auto& turn : turns) {
    const Row row = row_of(a, turn.second);
    Index colour = 0;
    const auto has_colour = [&](const auto& entry) { return wanted[entry.first] == colour; };
    while (std::any_of(row.begin(), row.end(), has_colour)) ++colour;
    wanted[turn.second] = colour;
  }
  EXPECT_EQ(colours_of(on_device(a)), wanted);
}

}  // namespace
}  // namespace yoke
