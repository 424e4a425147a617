#include "yoke/fem/locator.hpp"

#include <algorithm>

namespace yoke {
namespace {

// Coordinates are typed with few digits.
constexpr double most_excess = 1e-3;
constexpr double rounding = 1e-9;

}  // namespace

Locator::Locator(const Domain& domain) : domain_(domain) {
  std::vector<Bounds> boxes;
  boxes.reserve(domain.solids());
  for (const Patch& solid : domain.patches().first(domain.solids())) {
    const Basis& basis = domain.map_bases()[static_cast<int>(solid.shape)];
    Bounds bounds;
    for (int i = 0; i < basis.size; ++i) bounds.take(domain.map(solid).at(basis.node_position(i)));
    nodes_.take(bounds.low);
    nodes_.take(bounds.high);
    // A curved edge may bulge beyond its nodes.
    boxes.push_back(bounds.widened((solid.is_affine ? 2 * most_excess : 0.15) *
                                   length(bounds.high - bounds.low)));
  }
  tree_ = BoxTree(std::move(boxes));
}

std::vector<Location> Locator::find_inside(const Position& place) const {
  std::vector<Location> found;
  for_each_near(place, [&](Index solid) { found.push_back(invert_map(solid, place)); });
  double least = most_excess;
  for (const Location& location : found) least = std::min(least, location.excess);
  std::erase_if(found,
                [&](const Location& location) { return !(location.excess <= least + rounding); });
  return found;
}

std::vector<Location> Locator::find(const Position& place) const {
  std::vector<Location> found = find_inside(place);
  if (!found.empty() || !domain_.is_first_order()) return found;
  if (!surface_) surface_.emplace(domain_);
  const Facet* nearest = nullptr;
  double least = HUGE_VAL;
  surface_->for_each_near({place, place}, [&](const Facet& facet) {
    const double distance = length(place - facet.nearest_to(place));
    if (distance <= facet.bulge && distance < least) nearest = &facet, least = distance;
  });
  if (nearest == nullptr) return found;

  // A warped quadrilateral leaves the plane of its polygon, so the point is put back on it.
  const Patch& solid = domain_.patches()[nearest->solid];
  const ShapeLattice& lattice = lattice_of(solid.shape);
  const auto [normal, offset] =
      lattice.plane[domain_.entity(nearest->entity).place - lattice.first_facet];
  Position point = invert_map(nearest->solid, nearest->nearest_to(place)).point;
  point = point + times((offset - inner(normal, point)) / inner(normal, normal), normal);
  const double depth = -lattice.excess(lattice.centre());
  const double share = depth / (depth + std::max(0.0, lattice.excess(point)));
  return find_inside(
      domain_.map(solid).at(lattice.centre() + times(share, point - lattice.centre())));
}

// Newton's method.
Location Locator::invert_map(Index solid, const Position& place) const {
  const Patch& patch = domain_.patches()[solid];
  const ShapeLattice& lattice = lattice_of(patch.shape);
  const PatchMap map = domain_.map(patch);
  Position point = lattice.centre();
  const double size = std::pow(std::fabs(Frame(map.tangents(point), lattice.dimension).measure),
                               1.0 / lattice.dimension);
  Position miss = place - map.at(point);
  for (int step = 0; step < (patch.is_affine ? 1 : 20) && length(miss) > 1e-14 * size; ++step) {
    const Frame frame(map.tangents(point), lattice.dimension);
    for (int d = 0; d < lattice.dimension; ++d) point[d] += inner(frame.duals[d], miss);
    miss = place - map.origin() - map.offset(point);
  }
  const double distance = length(miss) / size;
  return {solid, point,
          std::isfinite(distance) ? std::max(distance, lattice.excess(point)) : HUGE_VAL};
}

}  // namespace yoke
