#include "yoke/fem/domain/locator.hpp"

#include <algorithm>

namespace yoke {
namespace {

// Coordinates are typed with few digits.
constexpr double most_excess = 1e-3;
constexpr double face_tolerance = 1e-9;

/// The places a period away, one for each periodic facet that it lies on.
std::vector<Position> images_of(const Domain& domain, const Location& location) {
  const Patch& solid = domain.patches()[location.solid];
  const ShapeLattice& lattice = lattice_of(solid.shape);
  std::vector<Position> places;
  for (int f = 0; f < lattice.facets(); ++f) {
    const auto [normal, offset] = lattice.plane[f];
    if (offset - inner(normal, location.point) > face_tolerance) continue;
    const Index facet = domain.entities_of(solid)[lattice.first_facet + f];
    for (const auto& [entity, site] :
         std::ranges::equal_range(domain.images(), facet, {}, &Domain::Image::entity)) {
      const bool is_at_image = site.cell == location.solid && site.place == lattice.first_facet + f;
      const Position shift = domain.centre_of(site) - domain.centre_of(entity);
      places.push_back(domain.map(solid).at(location.point) +
                       times(is_at_image ? -1.0 : 1.0, shift));
    }
  }
  return places;
}

/// A place on a periodic side is in the solids at the other side too. Those of a side that is
/// turned are left out, since their gradients are turned with them.
std::vector<Location> with_images(const Locator& locator, const Domain& domain,
                                  std::vector<Location> found) {
  if (!domain.repeats_by_translation()) return found;
  // The list grows, since an image may lie on another periodic side.
  for (std::size_t k = 0; k < found.size(); ++k) {
    for (const Position& image : images_of(domain, found[k])) {
      for (const Location& location : locator.find_inside(image)) {
        const auto is_same = [&](const Location& known) {
          return known.solid == location.solid && length(known.point - location.point) < 0.1;
        };
        if (std::ranges::none_of(found, is_same)) found.push_back(location);
      }
    }
  }
  return found;
}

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
  std::erase_if(found, [&](const Location& location) {
    return !(location.excess <= least + face_tolerance);
  });
  return found;
}

std::vector<Location> Locator::find(const Position& place) const {
  std::vector<Location> found = with_images(*this, domain_, find_inside(place));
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
