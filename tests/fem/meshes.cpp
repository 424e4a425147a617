#include "fem/meshes.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "yoke/mesh/lattice.hpp"

namespace yoke {
namespace {

bool keeps_edges(const ShapeLattice& lattice, const std::vector<int>& image) {
  for (int a = 0; a < lattice.corners; ++a) {
    for (int b = 0; b < lattice.corners; ++b) {
      if ((lattice.neighbours[a] >> b & 1U) != (lattice.neighbours[image[a]] >> image[b] & 1U))
        return false;
    }
  }
  return true;
}

class Builder {
 public:
  Builder(int side, double jitter) : side_(side), jitter_(jitter) {}

  void add_cube(Filling filling, const LatticePoint& cube) {
    low_ = times(2, cube);
    const bool is_odd = (cube[0] + cube[1]) % 2 == 1;
    if (filling == Filling::triangles || (filling == Filling::plane_mix && is_odd)) {
      add(CellShape::triangle, "000 200 220");
      add(CellShape::triangle, "000 220 020");
    } else if (filling <= Filling::plane_mix) {
      add(CellShape::quadrilateral, "000 200 220 020");
    } else if (filling == Filling::tetrahedra) {
      for (const char* path : {"200 220", "200 202", "020 220", "020 022", "002 202", "002 022"}) {
        add(CellShape::tetrahedron, std::string("000 222 ") + path);
      }
    } else if (filling != Filling::hexahedra && is_odd) {
      add(CellShape::prism, "000 200 220 002 202 222");
      add(CellShape::prism, "000 220 020 002 222 022");
    } else if (filling == Filling::all_solids && cube[2] == 0) {
      add(CellShape::tetrahedron, "000 200 220 111");
      add(CellShape::tetrahedron, "000 220 020 111");
      for (const char* base : {"002 202 222 022", "000 200 202 002", "020 220 222 022",
                               "000 020 022 002", "200 220 222 202"}) {
        add(CellShape::pyramid, std::string(base) + " 111");
      }
    } else {
      add(CellShape::hexahedron, "000 200 220 020 002 202 222 022");
    }
  }

  Mesh finish(int dimension) {
    std::vector<Index> number(nodes_.size());
    std::iota(number.begin(), number.end(), 0);
    std::shuffle(number.begin(), number.end(), random_);
    Mesh mesh;
    mesh.positions.resize(number.size());
    mesh.group_sets.emplace_back();
    std::uniform_real_distribution shift(-jitter_, jitter_);
    for (const auto& [point, node] : nodes_) {
      for (int d = 0; d < dimension; ++d) {
        const bool is_inner = point[d] > 0 && point[d] < 2 * side_;
        mesh.positions[number[node]][d] =
            (point[d] / 2.0 + (is_inner ? shift(random_) : 0)) / side_;
      }
    }
    for (auto& [shape, block] : blocks_) {
      for (Index& node : block.nodes) node = number[node];
      mesh.blocks.push_back(std::move(block));
    }
    return mesh;
  }

 private:
  void add(CellShape shape, const std::string& corners) {
    std::vector<int> image(lattice_of(shape).corners);
    std::iota(image.begin(), image.end(), 0);
    do {
      std::shuffle(image.begin(), image.end(), random_);
    } while (!keeps_edges(lattice_of(shape), image));
    CellBlock& block = blocks_[shape];
    block.type = {shape, CellOrder::first};
    for (const int c : image) {
      const LatticePoint step{corners[4 * c] - '0', corners[4 * c + 1] - '0',
                              corners[4 * c + 2] - '0'};
      block.nodes.push_back(nodes_.try_emplace(low_ + step, nodes_.size()).first->second);
    }
    block.tags.push_back(++cells_);
    block.group_set_of.push_back(0);
  }

  int side_;
  double jitter_;
  std::mt19937 random_{7};
  LatticePoint low_{};
  FileTag cells_ = 0;
  std::map<LatticePoint, Index> nodes_;
  std::map<CellShape, CellBlock> blocks_;
};

}  // namespace

Mesh scrambled_mesh(Filling filling, int side, double jitter) {
  const bool is_plane = filling <= Filling::plane_mix;
  Builder builder(side, jitter);
  for (int k = 0; k < side * side * (is_plane ? 1 : side); ++k) {
    builder.add_cube(filling, {k % side, k / side % side, k / side / side});
  }
  return builder.finish(is_plane ? 2 : 3);
}

Mesh curved(const Mesh& straight, CellOrder order, const std::function<Position(Position)>& move) {
  Mesh mesh = straight;
  std::map<std::vector<Index>, Index> node_amid;
  for (CellBlock& block : mesh.blocks) {
    const CellBlock old = block;
    const ReferenceShape& shape = block.type.reference();
    block.type.order = std::ssize(shape.middles) > shape.edges ? order : CellOrder::second;
    block.nodes.clear();
    for (Index c = 0; c < old.cells(); ++c) {
      block.nodes.insert(block.nodes.end(), old.nodes_of(c).begin(), old.nodes_of(c).end());
      for (const CornerSet amid : shape.middles.first(block.type.nodes() - shape.corners)) {
        std::vector<Index> around;
        Position sum{};
        for (const int corner : corners_in_order(lattice_of(block.type.shape), amid)) {
          sum = sum + straight.positions[around.emplace_back(old.nodes_of(c)[corner])];
        }
        std::sort(around.begin(), around.end());
        const auto [entry, is_new] = node_amid.try_emplace(around, mesh.nodes());
        if (is_new) mesh.positions.push_back(times(1.0 / around.size(), sum));
        block.nodes.push_back(entry->second);
      }
    }
  }
  for (Position& position : mesh.positions) position = move(position);
  return mesh;
}

}  // namespace yoke
