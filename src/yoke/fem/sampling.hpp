#pragma once

#include "yoke/fem/domain/locator.hpp"
#include "yoke/fem/elements/tabulation.hpp"
#include "yoke/fem/space.hpp"

// Reading a field. All of it is collective.
namespace yoke {

/// The fine cells at one place, which every rank knows.
class Neighbourhood {
 public:
  struct CellPoint {
    FineCell cell;
    Position point;  // In its reference shape.
  };
  /// `points` is at the place, and `places` are those of the cell's nodes in `values_of`.
  using Visit =
      std::function<void(const CellPoint&, const CellPoints& points, const Index* places)>;

  Neighbourhood(const Space& space, std::span<const Location> locations, Device& cpu);

  [[nodiscard]] NumberingView numbering() const { return numbering_.on(cpu_); }
  /// At the nodes of one cell after another. None for an empty field.
  [[nodiscard]] std::vector<double> values_of(const Vector<double>& field) const;
  void for_each_cell(const Visit& visit) const;
  /// In each cell. An edge element has no value, and its curl for a gradient.
  [[nodiscard]] std::vector<Sample> samples_of(const Vector<double>& field,
                                               int component = 0) const;

 private:
  const Numbering& numbering_;
  Device& cpu_;
  std::vector<CellPoint> cells_;
  std::vector<Index> nodes_;
};

/// The mean of the cells there.
Sample sample_at(const Space& space, const Vector<double>& field,
                 std::span<const Location> locations, Device& cpu, int component = 0);

/// All of it on the first rank's CPU.
Vector<double> gathered(const Vector<double>& field, Device& cpu);

struct Extremum {
  double value;
  Position place;
};

/// The least and the greatest of the unknowns.
std::array<Extremum, 2> extrema_of(const Space& space, const Vector<double>& field);

/// A field, brought to the first rank's CPU with the whole refined mesh. The others get nothing.
class Picture {
 public:
  Picture(const Space& space, const Vector<double>& field, Device& cpu);

  [[nodiscard]] bool is_empty() const { return !space_; }
  [[nodiscard]] SpaceView space() const { return (*space_)[0]; }
  [[nodiscard]] const double* field() const { return field_[0]; }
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

 private:
  [[nodiscard]] Index points() const;
  [[nodiscard]] int count_sides(Index row) const;
  [[nodiscard]] Index point_of(Index row, int side) const {
    return side == 0 ? row : second_points_[row] + side - 1;
  }

  Device& cpu_;
  Vector<double> field_;
  std::optional<Space> space_;
  // For an element that has no nodes at the corners.
  std::optional<Numbering> corners_;
  std::optional<Space> corner_space_;
  // Both are empty unless it is split.
  std::vector<std::uint16_t> sides_;
  std::vector<Index> second_points_;  // Where each node's further points start.
};

}  // namespace yoke
