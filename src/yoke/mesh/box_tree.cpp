#include "yoke/mesh/box_tree.hpp"

#include <utility>

namespace yoke {

BoxTree::BoxTree(std::vector<Bounds> boxes) {
  tiers_.push_back(std::move(boxes));
  while (tiers_.back().size() > 1) {
    std::vector<Bounds> above((tiers_.back().size() + branches - 1) / branches);
    for (std::size_t k = 0; k < tiers_.back().size(); ++k) {
      above[k / branches].take(tiers_.back()[k].low);
      above[k / branches].take(tiers_.back()[k].high);
    }
    tiers_.push_back(std::move(above));
  }
}

}  // namespace yoke
