#include "yoke/loops/tiling.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "yoke/device/kernel.hpp"
#include "yoke/mesh/space_vectors.hpp"

namespace yoke {
namespace {

struct Centre {
  std::array<float, 3> place;
  Index element;
};

std::vector<Centre> centres_of(const ElementMesh& mesh) {
  std::vector<Centre> centres(mesh.elements());
  // Far from the origin, floats could not tell neighbours apart.
  const Position origin = mesh.positions[mesh.nodes[0]];
#pragma omp parallel for
  for (Index e = 0; e < mesh.elements(); ++e) {
    Position sum{};
    for (const Index node : mesh.nodes_of(e)) sum = sum + (mesh.positions[node] - origin);
    centres[e].element = e;
    std::ranges::copy(sum, centres[e].place.begin());
  }
  return centres;
}

/// Halves them across their longest side until they are one tile.
void bisect(std::span<Centre> centres, std::size_t tile_elements) {
  const std::size_t tiles = divide_up(centres.size(), tile_elements);
  if (tiles == 1) {
    std::ranges::sort(centres, {}, &Centre::element);
    return;
  }
  std::array<float, 3> low = centres[0].place;
  std::array<float, 3> high = low;
  for (const Centre& centre : centres) {
    for (int d = 0; d < 3; ++d) {
      low[d] = std::min(low[d], centre.place[d]);
      high[d] = std::max(high[d], centre.place[d]);
    }
  }
  const std::array<float, 3> sides = high - low;
  const auto axis = std::ranges::max_element(sides) - sides.begin();
  const std::size_t half = tiles / 2 * tile_elements;
  std::nth_element(centres.begin(), centres.begin() + half, centres.end(),
                   [axis](const Centre& a, const Centre& b) {
                     return a.place[axis] != b.place[axis] ? a.place[axis] < b.place[axis]
                                                           : a.element < b.element;
                   });
#pragma omp task if (tiles > 64)
  bisect(centres.first(half), tile_elements);
  bisect(centres.subspan(half), tile_elements);
}

std::vector<Index> tile_order(const ElementMesh& mesh, int tile_elements) {
  std::vector<Centre> centres = centres_of(mesh);
#pragma omp parallel
#pragma omp single
  bisect(centres, tile_elements);
  std::vector<Index> order(centres.size());
  std::ranges::transform(centres, order.begin(), &Centre::element);
  return order;
}

}  // namespace

Tiling::Tiling(const ElementMesh& mesh, int elements_a_tile)
    : tile_elements(elements_a_tile),
      user_elements(tile_order(mesh, tile_elements)),
      first_nodes{0},
      first_bins{0} {
  std::vector<Index> last_bin(mesh.positions.size(), -1);
  bin_of_corner.reserve(mesh.nodes.size());
  for (Index tile = 0; first_element(tile) < mesh.elements(); ++tile) {
    for (Index e = first_element(tile); e < first_element(tile + 1); ++e) {
      for (const Index node : mesh.nodes_of(user_elements[e])) {
        Index& bin = last_bin[node];
        if (bin < first_bins[tile]) {
          node_of_bin.push_back(bin < 0 ? static_cast<Index>(user_nodes.size()) : node_of_bin[bin]);
          if (bin < 0) user_nodes.push_back(node);
          bin = static_cast<Index>(node_of_bin.size()) - 1;
        }
        bin_of_corner.push_back(bin - first_bins[tile]);
      }
    }
    first_nodes.push_back(static_cast<Index>(user_nodes.size()));
    first_bins.push_back(static_cast<Index>(node_of_bin.size()));
  }

  bin_starts.resize(user_nodes.size() + 1);
  for (const Index node : node_of_bin) ++bin_starts[node];
  std::partial_sum(bin_starts.begin(), bin_starts.end(), bin_starts.begin());
  bins.resize(node_of_bin.size());
  for (Index bin = first_bins.back(); bin-- > 0;) bins[--bin_starts[node_of_bin[bin]]] = bin;
}

Index Tiling::first_element(Index tile) const {
  return static_cast<Index>(std::min(GlobalIndex{tile} * tile_elements, std::ssize(user_elements)));
}

}  // namespace yoke
