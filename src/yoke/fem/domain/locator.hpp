#pragma once

#include <array>
#include <optional>
#include <vector>

#include "yoke/fem/domain/surface.hpp"

namespace yoke {

struct Location {
  Index solid;
  Position point;  // In its reference shape.
  double excess;   // How far outside that it is; zero inside.
};

/// Finds the solids at a place.
class Locator {
 public:
  /// `domain` must outlive it.
  explicit Locator(const Domain& domain);

  /// Those that hold it, or if none does, those that miss it least, and by no more than a
  /// thousandth of their size.
  [[nodiscard]] std::vector<Location> find_inside(const Position& place) const;
  /// The same, but a place between a flat facet and the curved surface that it stands for counts as
  /// the nearest place on that facet.
  [[nodiscard]] std::vector<Location> find(const Position& place) const;
  /// The lowest and the highest coordinates of the nodes.
  [[nodiscard]] std::array<Position, 2> extent() const { return {nodes_.low, nodes_.high}; }

  /// Visits the solids that might hold it.
  template <class Visit>
  void for_each_near(const Position& place, const Visit& visit) const {
    tree_.for_each_meeting({place, place}, visit);
  }
  [[nodiscard]] Location invert_map(Index solid, const Position& place) const;

 private:
  const Domain& domain_;
  Bounds nodes_;
  BoxTree tree_;
  mutable std::optional<Surface> surface_;  // Made for the first place outside.
};

}  // namespace yoke
