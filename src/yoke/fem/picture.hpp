#pragma once

#include "yoke/fem/sampling.hpp"
#include "yoke/mesh/mesh_fields.hpp"

namespace yoke {

/// Either the first rank has a whole picture and the others nothing, or each has a piece.
enum class PictureExtent { whole, pieces };

/// A field on the CPU with its refined mesh. A piece has a layer of its neighbours' cells too, so
/// that all means at its own cells' nodes are those of the whole.
class Picture {
 public:
  /// Collective.
  Picture(const Space& space, const Vector<double>& field, Device& cpu, PictureExtent extent);

  /// Collective: the values at the picture's rows of another field of that space.
  [[nodiscard]] std::vector<double> bring(const Vector<double>& field) const;

  [[nodiscard]] bool is_empty() const { return !space_; }
  [[nodiscard]] SpaceView space() const { return (*space_)[0]; }
  [[nodiscard]] const double* field() const { return field_.data(); }
  /// The space's solids, in the order that the mesh has them in.
  [[nodiscard]] std::vector<Index> cells() const;
  /// The space whose rows are the mesh's nodes.
  [[nodiscard]] const Space& nodes() const { return corner_space_ ? *corner_space_ : *space_; }

  /// Gives a node a point for each side that its cells are on; the further points follow all nodes.
  /// `sides` count from zero, in the order of the `incident_cells` of `nodes`.
  void split(const std::uint16_t* sides);

  /// Of second order if the element is.
  [[nodiscard]] Mesh mesh() const;
  /// At each point, a scalar field's value and the mean of its cells' gradients.
  [[nodiscard]] std::array<std::vector<double>, 2> at_points() const;
  /// For each point, from values of each node, which has room for so many sides.
  [[nodiscard]] std::vector<double> to_points(std::span<const double> values, int components,
                                              int most_sides = 1) const;
  /// Takes the neighbours' cells, and the points of those alone, out of its mesh and fields.
  void trim(Mesh& mesh, MeshFields& fields) const;

 private:
  [[nodiscard]] Index points() const;
  [[nodiscard]] int count_sides(Index row) const;
  [[nodiscard]] Index point_of(Index row, int side) const {
    return side == 0 ? row : second_points_[row] + side - 1;
  }

  Device& cpu_;
  LayoutPtr rows_;                           // Those of the space on the devices.
  std::vector<GlobalIndex> numbers_;         // Of a piece's rows.
  std::optional<LocalNumbering> own_nodes_;  // A piece's cells have their first node among these.
  std::vector<double> field_;
  std::optional<Space> space_;
  // For an element that has no nodes at the corners.
  std::optional<Numbering> corners_;
  std::optional<Space> corner_space_;
  // Both are empty unless it is split.
  std::vector<std::uint16_t> sides_;
  std::vector<Index> second_points_;  // Where each node's further points start.
};

}  // namespace yoke
