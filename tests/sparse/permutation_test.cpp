#include "yoke/sparse/ordering/permutation.hpp"

#include "support/matrices.hpp"
#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/sparse/distribution/transfer.hpp"
#include "yoke/sparse/ordering/host_order.hpp"
#include "yoke/sparse/ordering/ordering.hpp"

namespace yoke {
namespace {

YOKE_SUITE(Permutations, every_place());

constexpr Index side = 60;

/// This polynomial permutes the numbers below a count whose only prime factors are 2, 3 and 5.
std::vector<Index> scattering(Index nodes) {
  std::vector<Index> order(nodes);
  for (Index k = 0; k < nodes; ++k) order[k] = (30 * k * k + 7 * k) % nodes;
  return order;
}

TEST_P(Permutations, TheDeviceRestoresAGridAndCutsItWithASmallHalo) {
  for (const int node_rows : {1, 3}) {
    const HostMatrix grid = diffusion({.side = side});
    const HostMatrix nodes = permuted(grid, scattering(grid.rows), 1, 1);
    const HostMatrix a =
        matrix_from_rows(grid.rows * node_rows, grid.rows * node_rows, [&](Index i) {
          Row row;
          for (const auto& [node, value] : row_of(nodes, i / node_rows)) {
            for (int k = 0; k < node_rows; ++k)
              row.emplace_back(node * node_rows + k, value + i + k);
          }
          return row;
        });
    const auto whole = std::make_shared<Layout>(std::vector{&device()}, std::vector{a.rows});
    const Matrix<double> given = upload(a, whole, whole);
    EXPECT_GT(scatter_of(given, node_rows).unshared, 0.3);

    const Buffer<Index> order = reverse_cuthill_mckee(*given.pattern(), 0, node_rows);
    Permutation permutation(given, {order.data(), node_rows});
    EXPECT_LT(permutation.scatter().unshared, 0.1);
    EXPECT_GT(scatter_of(given, node_rows).remote, 0.3);
    EXPECT_EQ(permutation.scatter().remote, 0);
    EXPECT_NEAR(permutation.starts()(a.rows / 2), a.entries() / 2.0, 0.01 * a.entries());
    const Matrix<double> parts = std::move(permutation).finish(layout(a.rows, node_rows));
    for (int p = 0; p < parts.parts(); ++p)
      EXPECT_LE(parts.columns()->ghost_count(p), 2 * (side + 1) * node_rows);

    const HostMatrix wanted = permuted(a, order.to_host(), node_rows, 1);
    const HostMatrix found = download(parts);
    EXPECT_EQ(found.row_starts, wanted.row_starts);
    EXPECT_EQ(found.column_of, wanted.column_of);
    EXPECT_EQ(found.values, wanted.values);
  }
}

YOKE_SUITE(Orders, every_device());

TEST_P(Orders, EveryDeviceFindsTheSameOrder) {
  const HostMatrix a = random_matrix(200000, 200000, {3, 5, 40}, 1);
  const std::unique_ptr<Device> cpu = open_test_device("cpu");
  const auto order_on = [&](Device& place) {
    const auto whole = std::make_shared<Layout>(std::vector{&place}, std::vector{a.rows});
    return reverse_cuthill_mckee(*upload(a, whole, whole).pattern(), 0).to_host();
  };
  EXPECT_TRUE(order_on(device()) == order_on(*cpu));
}

}  // namespace
}  // namespace yoke
