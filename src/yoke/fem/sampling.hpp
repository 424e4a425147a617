#pragma once

#include "yoke/fem/locator.hpp"
#include "yoke/fem/space.hpp"
#include "yoke/fem/tabulation.hpp"

// Reading a field. All of it is collective, and where cells meet, it takes the mean of theirs.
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

  [[nodiscard]] int cells() const { return static_cast<int>(cells_.size()); }
  /// At the nodes of one cell after another. None for an empty field.
  [[nodiscard]] std::vector<double> values_of(const Vector<double>& field) const;
  void for_each_cell(const Visit& visit) const;

 private:
  const Numbering& numbering_;
  Device& cpu_;
  std::vector<CellPoint> cells_;
  std::vector<Index> nodes_;
};

/// An edge element has no value, and its curl for a gradient.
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
  /// Of second order if the element is.
  [[nodiscard]] Mesh mesh() const;
  /// A scalar field's value at each of its nodes, and its gradient.
  [[nodiscard]] std::array<std::vector<double>, 2> at_nodes() const;

 private:
  [[nodiscard]] const Space& nodes() const { return corner_space_ ? *corner_space_ : *space_; }

  Device& cpu_;
  Vector<double> field_;
  std::optional<Space> space_;
  // For an element that has no nodes at the corners.
  std::optional<Numbering> corners_;
  std::optional<Space> corner_space_;
};

}  // namespace yoke
