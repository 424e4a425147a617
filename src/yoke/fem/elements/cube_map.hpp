#pragma once

#include "yoke/expr/enclosure.hpp"
#include "yoke/fem/elements/narrowing.hpp"
#include "yoke/fem/numbering.hpp"

namespace yoke {

/// A part of the unit cube. The axes that its cell does not have are ignored.
struct CubeBox {
  Position low;
  Position high;

  [[nodiscard]] YOKE_KERNEL Position at(const Position& shares) const {
    return {low[0] + shares[0] * (high[0] - low[0]), low[1] + shares[1] * (high[1] - low[1]),
            low[2] + shares[2] * (high[2] - low[2])};
  }
};

YOKE_KERNEL CubeBox whole_cube() { return {{0, 0, 0}, {1, 1, 1}}; }

/// The length, area or volume that the first few of these span.
YOKE_KERNEL double measure_of(const Axes<double>& edges, int dimension) {
  if (dimension == 3) return std::fabs(determinant(edges));
  return dimension == 0 ? 1 : length(dimension == 2 ? cross(edges[0], edges[1]) : edges[0]);
}

/// The image of a box in space. Bit d of a corner's number says at which end of axis d it is.
struct BoxImage {
  int dimension;
  Position corners[8];
  Position bulge;  // How far a curved one may reach beyond its corners.

  /// Of the whole, or of the face whose corners have these `bits` under the `mask`.
  [[nodiscard]] YOKE_KERNEL Extent extent(int mask = 0, int bits = 0) const {
    Extent extent = empty_extent();
    for (int c = 0; c < 1 << dimension; ++c) {
      if ((c & mask) != bits) continue;
      for (int d = 0; d < 3; ++d)
        extent[d] = extent[d].with({corners[c][d] - bulge[d], corners[c][d] + bulge[d]});
    }
    return extent;
  }
  /// The mean of its edges along each axis.
  [[nodiscard]] YOKE_KERNEL Axes<double> edges() const {
    Axes<double> edges{};
    for (int d = 0; d < dimension; ++d) {
      for (int c = 0; c < 1 << dimension; ++c) {
        if ((c >> d & 1) != 0) edges[d] = edges[d] + (corners[c] - corners[c ^ 1 << d]);
      }
      edges[d] = times(2.0 / (1 << dimension), edges[d]);
    }
    return edges;
  }
  [[nodiscard]] YOKE_KERNEL double size() const { return measure_of(edges(), dimension); }
  /// Of the size of a formula that has these values in it.
  [[nodiscard]] YOKE_KERNEL double least_integral(const Enclosure& values) const {
    return values.range.least_size() < HUGE_VAL ? values.range.least_size() * size() : 0;
  }
};

/// From the unit cube to a cell of any shape, by way of `Narrowing`. Each face of the cell is one
/// of the cube, so boxes can follow a thin layer along it.
class CubeMap {
 public:
  YOKE_KERNEL CubeMap(const NumberingView& numbering, FineCell cell)
      : shape_(numbering.piece(cell).shape),
        dimension_(numbering.domain.lattice(shape_).dimension),
        patch_(numbering.domain.map(numbering.domain.patches[cell.patch])),
        start_(numbering.in_patch(cell, {})) {
    const CellShape of_patch = numbering.domain.patches[cell.patch].shape;
    is_curved_ =
        patch_.basis != nullptr && patch_.basis->size > numbering.domain.lattice(of_patch).corners;
    for (int d = 0; d < 3; ++d) {
      axes_[d] =
          d < dimension_ ? times(1.0 / numbering.side, numbering.piece(cell).axes[d]) : Position{};
      if (patch_.basis == nullptr) axes_[d] = along(patch_.axes(), axes_[d]);
    }
    if (patch_.basis == nullptr) start_ = patch_.offset(start_);
  }

  [[nodiscard]] YOKE_KERNEL CellShape shape() const { return shape_; }
  [[nodiscard]] YOKE_KERNEL int dimension() const { return dimension_; }
  [[nodiscard]] YOKE_KERNEL Position at(const Position& in_cube) const {
    return patch_.origin() + offset(in_cube);
  }

  /// How much space a unit of the cube becomes, at a point inside it.
  [[nodiscard]] YOKE_KERNEL double stretch(const Position& in_cube) const {
    if (patch_.basis == nullptr)
      return measure_of(axes_, dimension_) * Narrowing(shape_).stretch(in_cube);
    Axes<double> tangents{};
    for (int d = 0; d < dimension_; ++d) {
      // Central differences are exact for a quadratic map.
      Position step{};
      step[d] = smaller(1e-3, larger(1e-6, 1 - in_cube[d]));
      tangents[d] = times(0.5 / step[d], offset(in_cube + step) - offset(in_cube - step));
    }
    return measure_of(tangents, dimension_);
  }

  /// It stops a hair short of the box's faces, since a formula may jump right there.
  [[nodiscard]] YOKE_KERNEL BoxImage image_of(const CubeBox& box) const {
    const auto corner = [&](int c) {
      constexpr double hair = 1e-9;
      const auto end = [&](int d) { return (c >> d & 1) != 0 ? 1 - hair : hair; };
      return box.at({end(0), end(1), end(2)});
    };
    BoxImage image{dimension_, {}, {}};
    for (int c = 0; c < 1 << dimension_; ++c) image.corners[c] = at(corner(c));
    for (int d = 0; is_curved_ && d < dimension_; ++d) {
      Position most{};
      for (int c = 0; c < 1 << dimension_; ++c) {
        const int other = c ^ 1 << d;
        if (other < c) continue;
        const Position sag = at(times(0.5, corner(c) + corner(other))) -
                             times(0.5, image.corners[c] + image.corners[other]);
        for (int k = 0; k < 3; ++k) most[k] = larger(most[k], std::fabs(sag[k]));
      }
      image.bulge = image.bulge + times(1.5, most);
    }
    return image;
  }

 private:
  [[nodiscard]] YOKE_KERNEL Position offset(const Position& in_cube) const {
    const Position point = start_ + along(axes_, Narrowing(shape_).from_cube(in_cube));
    return patch_.basis == nullptr ? point : patch_.offset(point);
  }

  CellShape shape_;
  int dimension_;
  bool is_curved_;
  PatchMap patch_;
  // Of the cell: in space if its patch is affine, else in the patch's reference shape.
  Position start_;
  Axes<double> axes_;
};

}  // namespace yoke
