#include "yoke/methods/multigrid/aggregation/sparsification.hpp"

#include <cmath>

#include "support/places.hpp"
#include "support/reference.hpp"

namespace yoke {
namespace {

YOKE_SUITE(Sparsification, every_place());

constexpr Index nodes = 3000;
constexpr Index reach = 20;

/// A band whose entries up to `strong` places from the diagonal are large, and the others tiny.
HostMatrix band(Index strong) {
  return matrix_from_rows(nodes, nodes, [&](Index i) {
    Row row{{i, 0.5}};
    for (Index j = std::max(0, i - reach); j <= std::min(nodes - 1, i + reach); ++j) {
      const double size = std::abs(i - j) <= strong ? 0.25 / strong : 1e-4;
      if (j != i) row.emplace_back(j, size * ((i + j) % 7 == 0 ? 0.5 : -1));
    }
    return row;
  });
}

TEST_P(Sparsification, DropsWeakEntriesAndKeepsTheProductWithTheMode) {
  std::vector<double> mode = random_values(nodes, 1);
  for (double& value : mode) value = 1 + 0.3 * value;
  for (const Index strong : {1, 3, 11}) {
    const HostMatrix a = band(strong);
    const HostMatrix sparse = download(sparsified(on_device(a), on_device(mode)));
    EXPECT_EQ(sparse.entries(), (2 * strong + 1) * nodes - strong * (strong + 1));
    EXPECT_TRUE(same_matrix(transposed(sparse), sparse));
    EXPECT_LT(relative_error(product(sparse, mode), product(a, mode)), 1e-13);
  }
}

TEST_P(Sparsification, KeepsTheEntriesOfANodeWhereTheModeVanishes) {
  std::vector<double> mode(nodes, 1);
  mode[100] = 1e-3;
  mode[2000] = 0;
  const HostMatrix a = band(2);
  const HostMatrix sparse = download(sparsified(on_device(a), on_device(mode)));
  for (const Index i : {100, 2000}) EXPECT_EQ(row_of(sparse, i), row_of(a, i));
  EXPECT_TRUE(same_matrix(transposed(sparse), sparse));
}

TEST_P(Sparsification, LeavesAMatrixWithFewWeakEntries) {
  EXPECT_TRUE(sparsified(on_device(band(18)), on_device(std::vector<double>(nodes, 1))).empty());
}

}  // namespace
}  // namespace yoke
