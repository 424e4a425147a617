#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "yoke/mesh/mesh.hpp"
#include "yoke/mesh/space_vectors.hpp"

namespace yoke {

/// The box around some places.
struct Bounds {
  Position low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Position high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void take(const Position& place) {
    for (int d = 0; d < 3; ++d)
      low[d] = std::min(low[d], place[d]), high[d] = std::max(high[d], place[d]);
  }
  [[nodiscard]] Bounds widened(double margin) const {
    return {low - Position{margin, margin, margin}, high + Position{margin, margin, margin}};
  }
  [[nodiscard]] bool meets(const Bounds& other) const {
    for (int d = 0; d < 3; ++d) {
      if (other.high[d] < low[d] || other.low[d] > high[d]) return false;
    }
    return true;
  }
};

/// A bounding volume hierarchy over boxes that come in the order of a space-filling curve, so that
/// consecutive ones make a branch.
class BoxTree {
 public:
  BoxTree() = default;
  explicit BoxTree(std::vector<Bounds> boxes);

  /// Calls `visit` with the index of each box that meets this one, in ascending order.
  template <class Visit>
  void for_each_meeting(const Bounds& box, const Visit& visit) const {
    if (!tiers_.empty()) search(tiers_.size() - 1, 0, box, visit);
  }

 private:
  static constexpr std::size_t branches = 8;

  template <class Visit>
  void search(std::size_t tier, std::size_t k, const Bounds& box, const Visit& visit) const {
    if (k >= tiers_[tier].size() || !tiers_[tier][k].meets(box)) return;
    if (tier == 0) return visit(static_cast<Index>(k));
    for (std::size_t b = 0; b < branches; ++b) search(tier - 1, k * branches + b, box, visit);
  }

  std::vector<std::vector<Bounds>> tiers_;
};

}  // namespace yoke
