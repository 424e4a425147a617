#include <algorithm>

#include "yoke/fem/bodies.hpp"
#include "yoke/fem/locator.hpp"

// Where the solids of a mesh overlap, or its bodies touch.
namespace yoke {
namespace {

// Of a cell's size. A narrower gap is the rounding of coordinates, and a wider one is meant.
constexpr double widest_gap = 2e-5;
// Of a cell's thickness. Bodies that reach no further into each other only touch.
constexpr double deepest_touch = 0.05;
// Of the smaller facet's area. Less is where bodies meet in an edge.
constexpr double least_contact = 1e-3;

/// The corners of each facet of a shape, anticlockwise as seen from outside.
std::vector<std::vector<int>> outlines_of(const ShapeLattice& lattice) {
  std::vector<std::vector<int>> outlines;
  for (int f = 0; lattice.dimension > 1 && f < lattice.facets(); ++f) {
    std::vector<int>& corners = outlines.emplace_back(
        corners_in_order(lattice, lattice.entity_corners[lattice.first_facet + f]));
    const auto side = [&](int k) {
      return lattice.corner[corners[k]] - lattice.corner[corners[0]];
    };
    const LatticePoint second = lattice.dimension == 3 ? side(2) : LatticePoint{0, 0, 1};
    if (inner(cross(side(1), second), lattice.plane[f].normal) < 0) std::ranges::reverse(corners);
  }
  return outlines;
}

/// Two solids on the same side of a facet that they share. All solids have one handedness, so those
/// go round it in the same sense.
std::optional<Contact> find_fold(const Domain& domain) {
  std::array<std::vector<std::vector<int>>, shape_count> outlines;
  std::ranges::transform(shape_lattices(), outlines.begin(), outlines_of);
  const Topology& topology = domain.topology();
  std::vector<std::uint8_t> senses(topology.entities().size());  // A bit for each that was met.
  for (Index s = 0; s < domain.solids(); ++s) {
    const Patch& solid = domain.patches()[s];
    Index k = solid.first_entity + lattice_of(solid.shape).first_facet;
    for (const std::vector<int>& outline : outlines[static_cast<int>(solid.shape)]) {
      const std::size_t count = outline.size();
      const auto node = [&](std::size_t c) {
        return solid.corners[outline[c < count ? c : c - count]];
      };
      std::size_t lowest = 0;
      for (std::size_t c = 1; c < count; ++c) lowest = node(c) < node(lowest) ? c : lowest;
      const bool rises = count == 2 ? lowest == 0 : node(lowest + 1) < node(lowest + count - 1);
      const unsigned sense = rises ? 1 : 2;
      const Index facet = topology.entities_of_cells()[k++];
      const Topology::Entity& site = topology.entities()[facet];
      if ((senses[facet] & sense) != 0)
        return Contact{domain.centre_of(site), {site.cell, s}, true};
      senses[facet] |= sense;
    }
  }
  return std::nullopt;
}

/// The area of a flat polygon, or in two dimensions the length of a segment.
double measure_of(std::span<const Position> polygon, int dimension) {
  Position area{};
  double extent = 0;
  for (std::size_t k = 1; k < polygon.size(); ++k) {
    area = area + cross(polygon[k - 1] - polygon[0], polygon[k] - polygon[0]);
    extent = std::max(extent, length(polygon[k] - polygon[k - 1]));
  }
  return dimension == 3 ? length(area) / 2 : extent;
}

/// Compares each outer facet with the other bodies.
class ContactSearch {
 public:
  ContactSearch(const Domain& domain, std::vector<Index> bodies)
      : domain_(domain), bodies_(std::move(bodies)), locator_(domain), surface_(domain) {}

  [[nodiscard]] std::optional<Contact> run() const {
    // Lines, and surfaces in space, can cross without overlapping.
    const bool fills_space = domain_.dimension() == domain_.axes();
    std::optional<Contact> touch;
    for (const Facet& facet : surface_.facets()) {
      std::vector<const Facet*> near;
      surface_.for_each_near(facet.bounds().widened(reach_of(facet)), [&](const Facet& other) {
        if (bodies_[other.solid] != bodies_[facet.solid]) near.push_back(&other);
      });
      if (fills_space) {
        if (const auto overlap = find_overlap(facet, !near.empty())) return overlap;
        for (const Facet* other : near) touch = touch ? touch : find_flat_touch(facet, *other);
      }
      if (!touch && (!near.empty() || !fills_space)) touch = find_curved_touch(facet, near);
    }
    return touch;
  }

 private:
  [[nodiscard]] Position centre_of_solid(Index solid) const {
    return domain_.centre_of(domain_.entities_of(domain_.patches()[solid]).back());
  }

  /// How far a facet may lie within a body that it only touches, on its own account.
  [[nodiscard]] double reach_of(const Facet& facet) const {
    const double depth =
        std::fabs(inner(facet.centre - centre_of_solid(facet.solid), facet.normal));
    return facet.slack() + deepest_touch * std::min(facet.size, depth) + widest_gap * facet.size;
  }

  /// A solid of another body than the facet's that has the place in it or on it, or -1.
  [[nodiscard]] Index other_solid_at(const Position& place, const Facet& facet) const {
    // Parabolas through different nodes of one curve part by a small share of their sag.
    const double tolerance = widest_gap + (facet.sag > 0 ? 0.1 * facet.sag / facet.size : 0);
    Index found = -1;
    locator_.for_each_near(place, [&](Index solid) {
      if (found >= 0 || bodies_[solid] == bodies_[facet.solid]) return;
      if (locator_.invert_map(solid, place).excess <= tolerance) found = solid;
    });
    return found;
  }

  /// A facet that is near no other is wholly inside a body or wholly outside, so one place tells.
  [[nodiscard]] std::optional<Contact> find_overlap(const Facet& facet, bool is_near_others) const {
    std::vector<Position> places{facet.centre};
    if (is_near_others) {
      places.push_back(centre_of_solid(facet.solid));
      for (int c = 0; c < facet.corner_count; ++c) {
        places.push_back(facet.places[c]);
        places.push_back(times(0.5, facet.places[c] + facet.places[(c + 1) % facet.corner_count]));
      }
    }
    const double reach = reach_of(facet);
    for (const Position& place : places) {
      const Index solid = other_solid_at(place, facet);
      bool is_deep = solid >= 0;
      if (!is_deep) continue;
      surface_.for_each_near(Bounds{place, place}.widened(reach), [&](const Facet& other) {
        is_deep = is_deep && (bodies_[other.solid] != bodies_[solid] ||
                              length(place - other.nearest_to(place)) > reach + other.slack());
      });
      if (is_deep) return Contact{place, {facet.solid, solid}, true};
    }
    return std::nullopt;
  }

  /// Flat facets that face each other in one plane, however little of each covers the other.
  [[nodiscard]] std::optional<Contact> find_flat_touch(const Facet& facet,
                                                       const Facet& other) const {
    const double gap = widest_gap * std::min(facet.size, other.size);
    if (inner(facet.normal, other.normal) > -0.99 || facet.sag + other.sag > gap)
      return std::nullopt;
    const auto measure = [&](std::span<const Position> polygon) {
      return measure_of(polygon, domain_.dimension());
    };
    const std::vector<Position> common = facet.clip(other.corners());
    if (measure(common) <=
        least_contact * std::min(measure(facet.corners()), measure(other.corners())))
      return std::nullopt;
    Position middle{};
    for (const Position& corner : common) {
      const double height = inner(corner - facet.centre, facet.normal);
      if (height > gap || height < -reach_of(facet)) return std::nullopt;
      middle = middle + times(1.0 / common.size(), corner);
    }
    return Contact{middle, {facet.solid, other.solid}, false};
  }

  /// Two meshes of one curved surface cross each other, but the convex one has its corners in or on
  /// the other's body.
  [[nodiscard]] std::optional<Contact> find_curved_touch(const Facet& facet,
                                                         std::span<const Facet* const> near) const {
    Index solid = -1;
    for (const Position& corner : facet.corners()) {
      solid = other_solid_at(corner, facet);
      if (solid < 0) return std::nullopt;
    }
    const auto is_against = [&](const Facet* other) {
      return inner(facet.normal, other->normal) < -0.5 &&
             length(facet.centre - other->nearest_to(facet.centre)) <= facet.bulge;
    };
    if (other_solid_at(facet.centre, facet) < 0 && std::ranges::none_of(near, is_against))
      return std::nullopt;
    return Contact{facet.centre, {facet.solid, solid}, false};
  }

  const Domain& domain_;
  std::vector<Index> bodies_;
  Locator locator_;
  Surface surface_;
};

}  // namespace

std::optional<Contact> find_contact(const Domain& domain) {
  if (domain.dimension() == domain.axes()) {
    if (const auto fold = find_fold(domain)) return fold;
  }
  std::vector<Index> bodies = bodies_of(domain, Joint::facet);
  if (std::ranges::max(bodies) == 0) return std::nullopt;
  return ContactSearch(domain, std::move(bodies)).run();
}

}  // namespace yoke
