#pragma once

#include "yoke/fem/picture.hpp"
#include "yoke/physics/case/side_kernels.hpp"

namespace yoke {

/// What tells one material of a model from another.
struct Materials {
  const FormulaTable& formulas;
  unsigned slots;  // A bit for each of a region's first five that a stress or gradient jumps with.
  double time = 0;
  const Mirrored<Index>* laws = nullptr;  // For each region, a number for what no formula says.

  [[nodiscard]] MaterialsView on(Device& device) const {
    return {formulas.on(device, time), slots, laws != nullptr ? laws->on(device) : nullptr};
  }
};

/// The side that each cell is on, at each of its nodes.
class Sides {
 public:
  /// Collective.
  Sides(const Space& space, const Materials& materials);

  /// At any one node.
  [[nodiscard]] int most() const { return most_; }
  /// In the order of the part's `incident_cells`.
  const std::uint16_t* operator[](int part) const { return parts_[part].data(); }

 private:
  std::vector<Buffer<std::uint16_t>> parts_;
  int most_ = 1;
};

/// For each side of a place, the numbers of its cells in the neighbourhood.
std::vector<std::vector<int>> sides_of(const Neighbourhood& around, const MaterialsView& materials);

/// Given a value for each of the neighbourhood's cells: of the sides' means, that of the greatest
/// `size`.
template <std::size_t Count, class Size>
std::array<double, Count> mean_of_greatest_side(
    const Neighbourhood& around, const MaterialsView& materials,
    const std::vector<std::array<double, Count>>& values, const Size& size) {
  std::optional<std::array<double, Count>> greatest;
  for (const std::vector<int>& side : sides_of(around, materials)) {
    std::array<double, Count> mean{};
    for (std::size_t k = 0; k < Count; ++k) {
      for (const int cell : side) mean[k] += values[cell][k];
      mean[k] /= side.size();
    }
    if (!greatest || size(mean) > size(*greatest)) greatest = mean;
  }
  return greatest.value_or(std::array<double, Count>{});
}

/// Collective: a scalar field's gradient, or an edge element's curl, on the side where it is
/// longest.
Position gradient_at(const Space& space, const Materials& materials, const Vector<double>& field,
                     std::span<const Location> locations, Device& cpu);

/// Gives a picture that is not empty a point for each side of each node.
void split_at_bonds(Picture& picture, const Materials& materials);

}  // namespace yoke
