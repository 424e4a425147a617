#include "yoke/physics/case/sides.hpp"

#include <algorithm>

namespace yoke {

Sides::Sides(const Space& space, const Materials& materials) {
  const Layout& rows = *space.rows();
  for (int p = 0; p < rows.parts(); ++p) parts_.emplace_back(rows.device(p), space.incidences(p));
  const auto number = [&](int p) {
    return NumberSides{space[p], materials.on(rows.device(p)), parts_[p].data()};
  };
  most_ = static_cast<int>(total_over_rows(rows, number, cell_weight)[0]);
}

std::vector<std::vector<int>> sides_of(const Neighbourhood& around,
                                       const MaterialsView& materials) {
  std::vector<LocalMaterial> leaders;
  std::vector<std::vector<int>> sides;
  int number = 0;
  around.for_each_cell([&](const auto& at, const CellPoints& points, const Index* /*places*/) {
    const LocalMaterial own = materials.at(around.numbering(), at.cell, points.position);
    const auto is_like = [&](const LocalMaterial& leader) { return own.is_like(leader); };
    const auto side = std::ranges::find_if(leaders, is_like) - leaders.begin();
    if (side == std::ssize(leaders)) {
      leaders.push_back(own);
      sides.emplace_back();
    }
    sides[side].push_back(number++);
  });
  return sides;
}

Position gradient_at(const Space& space, const Materials& materials, const Vector<double>& field,
                     std::span<const Location> locations, Device& cpu) {
  const Neighbourhood around(space, locations, cpu);
  std::vector<Position> gradients;
  for (const Sample& sample : around.samples_of(field)) gradients.push_back(sample.gradient);
  return mean_of_greatest_side(around, materials.on(cpu), gradients, length);
}

void split_at_bonds(Picture& picture, const Materials& materials) {
  const Sides sides(picture.nodes(), materials);
  if (sides.most() > 1) picture.split(sides[0]);
}

}  // namespace yoke
