#include "yoke/mesh/topology.hpp"

#include <utility>

namespace yoke {

std::span<const Index> Topology::add_cell(CellShape shape, std::span<const Index> corners) {
  const ShapeLattice& lattice = lattice_of(shape);
  for (int place = 0; place < lattice.entities; ++place) {
    const bool is_interior = place + 1 == lattice.entities;
    const Key key = is_interior ? Key{} : key_of(corners, lattice.entity_corners[place]);
    Index entity = is_interior ? -1 : find(key);
    if (entity >= 0) {
      entities_[entity].second_cell = cells_;
    } else {
      entity = static_cast<Index>(entities_.size());
      entities_.push_back(
          {cells_, -1, static_cast<std::uint8_t>(place), lattice.entity_shape[place]});
      links_.push_back(
          {key, is_interior ? -1 : std::exchange(last_of_chain_[chain_of(key)], entity)});
    }
    of_cells_.push_back(entity);
  }
  ++cells_;
  return std::span(of_cells_).last(lattice.entities);
}

Index Topology::find(std::span<const Index> corners) const {
  return find(key_of(corners, (1U << corners.size()) - 1));
}

Topology::Key Topology::key_of(std::span<const Index> corners, CornerSet chosen) {
  Key key{-1, -1, -1, -1};
  for (std::size_t c = 0; c < corners.size(); ++c) {
    Index node = (chosen >> c & 1U) != 0 ? corners[c] : -1;
    for (Index& other : key) {
      if (node > other) std::swap(node, other);
    }
  }
  return key;
}

std::size_t Topology::chain_of(const Key& key) {
  return 3 * static_cast<std::size_t>(key[0]) + (key[1] < 0 ? 0 : key[2] < 0 ? 1 : 2);
}

Index Topology::find(const Key& key) const {
  // A chain's keys all start alike. Comparing whole arrays would call memcmp for each link.
  const auto differs = [&](const Key& other) {
    return ((other[1] ^ key[1]) | (other[2] ^ key[2]) | (other[3] ^ key[3])) != 0;
  };
  Index entity = last_of_chain_[chain_of(key)];
  while (entity >= 0 && differs(links_[entity].key)) entity = links_[entity].previous;
  return entity;
}

}  // namespace yoke
