#include "yoke/fem/domain/seams.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "yoke/core/error.hpp"
#include "yoke/mesh/disjoint_sets.hpp"

namespace yoke {
namespace {

// Of a facet's size, by which its twin may differ.
constexpr double most_misfit = 1e-3;

class SeamFinder {
 public:
  SeamFinder(const Mesh& mesh, const Topology& topology, std::span<const Patch> solids,
             std::string_view name)
      : mesh_(mesh),
        topology_(topology),
        solids_(solids),
        name_(name),
        twins_(topology.entities().size()),
        twin_nodes_(mesh.nodes()) {
    for (Index e = 0; e < std::ssize(topology.entities()); ++e) {
      const Topology::Entity& facet = topology.entities()[e];
      const int dimension = lattice_of(solids[facet.cell].shape).dimension;
      if (facet.second_cell < 0 && lattice_of(facet.shape).dimension == dimension - 1)
        outer_facets_.emplace(corners_of(e)[0], e);
    }
  }

  Seams find() && {
    for (const PeriodicLink& link : mesh_.periodic_links) join_facets(link);
    for (const PeriodicLink& link : mesh_.periodic_links) check_pairs(link);
    seams_.first_twin = twins_.lowest_of_each();
    order_nodes();
    return std::move(seams_);
  }

 private:
  /// The nodes of a facet's corners, and those of its twin's in the same order.
  using FacetPair = std::array<std::vector<Index>, 2>;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: $Periodic {}. {}", name_, cause, without_periodicity));
  }

  [[nodiscard]] std::vector<Index> corners_of(Index entity) const {
    const Topology::Entity& own = topology_.entities()[entity];
    const ShapeLattice& lattice = lattice_of(solids_[own.cell].shape);
    std::vector<Index> nodes = corners_in_order(lattice, lattice.entity_corners[own.place]);
    for (Index& node : nodes) node = solids_[own.cell].corners[node];
    return nodes;
  }

  [[nodiscard]] bool is_corner(Index node) const {
    return node >= 0 && topology_.find({&node, 1}) >= 0;
  }

  void join_facets(const PeriodicLink& link) {
    const std::map<Index, Index> twin_of = [&] {
      std::map<Index, Index> pairs;
      for (const auto& [node, twin] : link) {
        if (is_corner(node) && is_corner(twin)) pairs.emplace(node, twin);
      }
      return pairs;
    }();
    for (const auto& entry : twin_of) {
      const auto [first, end] = outer_facets_.equal_range(entry.first);
      for (auto facet = first; facet != end; ++facet) {
        FacetPair pair{corners_of(facet->second), {}};
        for (const Index node : pair[0]) {
          if (twin_of.contains(node)) pair[1].push_back(twin_of.at(node));
        }
        const Index twin = pair[1].size() == pair[0].size() ? topology_.find(pair[1]) : -1;
        if (twin < 0 || twin == facet->second || topology_.entities()[twin].second_cell >= 0)
          continue;
        compare(pair, {facet->second, twin});
        join(pair, topology_.entities()[twin].shape);
      }
    }
  }

  /// Towards the facet's solid, at right angles to the facet.
  [[nodiscard]] Position inward_from(Index facet, std::span<const Index> corners) const {
    const Patch& solid = solids_[topology_.entities()[facet].cell];
    const auto to = [&](Index node) { return mesh_.positions[node] - mesh_.positions[corners[0]]; };
    Position inward{};
    for (int c = 0; c < lattice_of(solid.shape).corners; ++c)
      inward = inward + to(solid.corners[c]);
    if (corners.size() == 1) return inward;
    const Position side = to(corners[1]);
    const Position normal =
        corners.size() == 2 ? cross(side, cross(inward, side)) : cross(side, to(corners[2]));
    return times(inner(normal, inward), normal);
  }

  void compare(const FacetPair& pair, std::array<Index, 2> facets) {
    double size = 0;
    double stretch = 0;
    double turn = 0;
    for (std::size_t a = 0; a < pair[0].size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const Position own = mesh_.positions[pair[0][a]] - mesh_.positions[pair[0][b]];
        const Position other = mesh_.positions[pair[1][a]] - mesh_.positions[pair[1][b]];
        size = std::max(size, length(own));
        stretch = std::max(stretch, std::fabs(length(own) - length(other)));
        turn = std::max(turn, length(own - other));
      }
    }
    if (stretch > most_misfit * size) {
      refuse(fmt::format("pairs faces of different shapes, at the nodes {} and {}",
                         mesh_.node_tags[pair[0][0]], mesh_.node_tags[pair[1][0]]));
    }
    // After a shift the solids are on opposite sides. After half a turn they may be on the same.
    if (turn > most_misfit * size ||
        inner(inward_from(facets[0], pair[0]), inward_from(facets[1], pair[1])) > 0)
      seams_.are_translations = false;
  }

  /// With all that bounds them.
  void join(const FacetPair& pair, CellShape shape) {
    const ShapeLattice& lattice = lattice_of(shape);
    for (int e = 0; e < lattice.entities; ++e) {
      FacetPair part;
      for (int c = 0; c < lattice.corners; ++c) {
        if ((lattice.entity_corners[e] >> c & 1U) == 0) continue;
        for (int k = 0; k < 2; ++k) part[k].push_back(pair[k][c]);
      }
      twins_.join(topology_.find(part[0]), topology_.find(part[1]));
    }
    for (int c = 0; c < lattice.corners; ++c) twin_nodes_.join(pair[0][c], pair[1][c]);
    joined_.push_back(pair);
  }

  /// Nodes amid edges follow their corners, and those outside the body do not matter.
  void check_pairs(const PeriodicLink& link) {
    if (link.empty()) refuse("has a link that lists no nodes, and none fit its transformation");
    for (const auto& [node, twin] : link) {
      if (!is_corner(node) && !is_corner(twin)) continue;
      if (node >= 0 && twin >= 0 && twin_nodes_.lowest(node) == twin_nodes_.lowest(twin)) continue;
      refuse(fmt::format(
          "pairs the node {} with another, but they are not on matching outer faces of the body, "
          "so they cannot be joined. In format 2.2, both sides must be in physical groups",
          mesh_.node_tags[is_corner(node) ? node : twin]));
    }
  }

  /// Twins come together. One facet may have several of them, which a shift keeps in their order
  /// along any direction.
  void order_nodes() {
    constexpr Position oblique{1, 0.7548776662, 0.5698402910};
    const std::vector<Index> first = twin_nodes_.lowest_of_each();
    std::vector<Index> nodes(mesh_.nodes());
    std::iota(nodes.begin(), nodes.end(), 0);
    std::ranges::stable_sort(nodes, {}, [&](Index node) {
      return std::pair(first[node], inner(oblique, mesh_.positions[node]));
    });
    std::vector<Index>& order = seams_.node_order;
    order.resize(nodes.size());
    for (Index k = 0; k < std::ssize(nodes); ++k) order[nodes[k]] = k;

    for (const auto& [own, other] : joined_) {
      for (std::size_t a = 0; a < own.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
          if ((order[own[a]] < order[own[b]]) == (order[other[a]] < order[other[b]])) continue;
          refuse(fmt::format("joins the face at the node {} to itself; use smaller cells there",
                             mesh_.node_tags[own[a]]));
        }
      }
    }
  }

  const Mesh& mesh_;
  const Topology& topology_;
  std::span<const Patch> solids_;
  std::string_view name_;
  std::multimap<Index, Index> outer_facets_;  // By their first nodes.
  DisjointSets twins_;
  DisjointSets twin_nodes_;
  std::vector<FacetPair> joined_;
  Seams seams_;
};

}  // namespace

Seams find_seams(const Mesh& mesh, const Topology& topology, std::span<const Patch> solids,
                 std::string_view name) {
  return SeamFinder(mesh, topology, solids, name).find();
}

}  // namespace yoke
