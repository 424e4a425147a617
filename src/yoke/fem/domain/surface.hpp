#pragma once

#include <optional>
#include <span>
#include <vector>

#include "yoke/fem/domain/domain.hpp"
#include "yoke/mesh/box_tree.hpp"

namespace yoke {

/// A face of a solid, an edge of a plane cell or an end of a line, as the polygon of its corners.
struct Facet {
  Index entity;
  Index solid;
  int corner_count;
  std::array<Position, 4> places;  // Of its corners, in order around it.
  Position centre;
  Position normal;  // Outward, and of length one.
  double size;      // Its diameter.
  double sag;       // How far a second-order facet leaves that polygon.
  /// How far outside the polygon, and how far inside it, the shape that was meshed may lie.
  double bulge;
  double hollow;

  [[nodiscard]] std::span<const Position> corners() const {
    return std::span(places).first(corner_count);
  }
  [[nodiscard]] double slack() const { return std::max(bulge, hollow); }
  [[nodiscard]] Bounds bounds() const;
  [[nodiscard]] Position nearest_to(const Position& place) const;
  /// The part of another polygon that lies over this one.
  [[nodiscard]] std::vector<Position> clip(std::span<const Position> polygon) const;

 private:
  /// In its plane, at right angles to the side that starts at this corner, and of any length.
  [[nodiscard]] Position inward_from(int corner) const;
};

/// The outer facets of a domain. A mesh does not say what shape it stands for, so that is judged
/// from the angles between facets: gentle ones sample a curve, and sharp ones are true edges.
class Surface {
 public:
  explicit Surface(const Domain& domain);

  [[nodiscard]] const std::vector<Facet>& facets() const { return facets_; }
  /// Visits at least those that come within their slack of the box.
  template <class Visit>
  void for_each_near(const Bounds& box, const Visit& visit) const {
    tree_.for_each_meeting(box, [&](Index k) { visit(facets_[k]); });
  }

 private:
  std::vector<Facet> facets_;
  BoxTree tree_;
};

/// A place where a first-order mesh follows a curved boundary, or one between regions, with flat
/// facets.
std::optional<Position> find_faceted_curve(const Domain& domain);

}  // namespace yoke
