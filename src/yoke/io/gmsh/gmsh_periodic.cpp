#include "yoke/io/gmsh/gmsh_periodic.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "yoke/io/errors.hpp"
#include "yoke/mesh/box_tree.hpp"

namespace yoke::io {
namespace {

constexpr int affine_values = 16;
constexpr std::string_view affine_entry = "entry of the transformation";
// Of the mesh's extent. It is ten times Gmsh's own tolerance.
constexpr double same_place = 1e-7;

template <class Next>
Affine read_affine(const Next& next) {
  Affine affine{};
  for (auto& row : affine) {
    for (double& entry : row) {
      entry = next();
      if (!std::isfinite(entry))
        refuse("an {} is {}; every value must be finite", affine_entry, entry);
    }
  }
  for (int k = 0; k < 4; ++k) next();
  return affine;
}

Position moved(const Affine& affine, const Position& place) {
  Position image{};
  for (int d = 0; d < 3; ++d)
    image[d] = inner(Position{affine[d][0], affine[d][1], affine[d][2]}, place) + affine[d][3];
  return image;
}

/// The one that fits all of a link's pairs. Its shift is taken from them, since Gmsh does not apply
/// Mesh.ScalingFactor to the matrix, and older files have no matrix.
std::optional<Affine> motion_of(const ListedLink& link, const Mesh& mesh, double tolerance) {
  if (link.pairs.empty()) return link.affine;
  Affine affine = link.affine.value_or(Affine{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}});
  for (bool is_first = true; const auto& [copy, master] : link.pairs) {
    if (copy < 0 || master < 0) return std::nullopt;
    const Position miss = mesh.positions[copy] - moved(affine, mesh.positions[master]);
    if (length(miss) <= tolerance) {
      is_first = false;
    } else if (std::exchange(is_first, false)) {
      for (int d = 0; d < 3; ++d) affine[d][3] += miss[d];
    } else {
      return std::nullopt;
    }
  }
  return affine;
}

/// Some nodes, sorted along a direction that no mesh is likely to be aligned with.
class NodesByPlace {
 public:
  NodesByPlace(const Mesh& mesh, std::vector<Index> nodes, double tolerance)
      : mesh_(mesh), nodes_(std::move(nodes)), tolerance_(tolerance) {
    std::ranges::sort(nodes_, {}, [&](Index node) { return std::pair(height_of(node), node); });
    nodes_.erase(std::unique(nodes_.begin(), nodes_.end()), nodes_.end());
  }

  /// Those that this motion takes to one another.
  const PeriodicLink& pairs_under(const Affine& affine) {
    const auto [entry, is_new] = pairs_.try_emplace(affine);
    for (std::size_t k = 0; is_new && k < nodes_.size(); ++k) {
      const Position image = moved(affine, mesh_.positions[nodes_[k]]);
      const double height = inner(oblique, image);
      auto copy = std::ranges::lower_bound(nodes_, height - tolerance_, {},
                                           [&](Index node) { return height_of(node); });
      for (; copy != nodes_.end() && height_of(*copy) <= height + tolerance_; ++copy) {
        if (length(mesh_.positions[*copy] - image) <= tolerance_)
          entry->second.push_back({*copy, nodes_[k]});
      }
    }
    return entry->second;
  }

 private:
  static constexpr Position oblique{0.7265174, 0.5484317, 0.4139989};

  [[nodiscard]] double height_of(Index node) const { return inner(oblique, mesh_.positions[node]); }

  const Mesh& mesh_;
  std::vector<Index> nodes_;
  double tolerance_;
  std::map<Affine, PeriodicLink> pairs_;
};

}  // namespace

std::vector<ListedLink> read_periodic_v2(GmshInput& input, const MeshBuilder& builder) {
  const auto count_in = [&](Fields fields, std::string_view items) {
    const std::int64_t count = fields.integer("count", 0, GmshInput::largest_tag);
    fields.finish("a count");
    // A value of text may be half as long as a binary one.
    return input.checked_count(count, items, 1);
  };
  std::vector<ListedLink> links;
  for (Index left = count_in(Fields(input.line()), "periodic links"); left > 0; --left) {
    ListedLink& link = links.emplace_back();
    Fields fields(input.line());
    link.dimension = static_cast<int>(fields.integer("dimension", 0, 3));
    for (int k = 0; k < 2; ++k)
      fields.integer("entity", -GmshInput::largest_int, GmshInput::largest_int);
    fields.finish("a dimension and two entities");
    fields = Fields(input.line());
    if (fields.starts_with('A')) {
      fields.word("word Affine");
      link.affine = read_affine([&] { return fields.number(affine_entry); });
      fields.finish("the word Affine and 16 numbers");
      fields = Fields(input.line());
    }
    link.pairs.resize(count_in(fields, "pairs of nodes"));
    for (auto& pair : link.pairs) {
      fields = Fields(input.line());
      for (Index& node : pair)
        node = builder.node(fields.integer("node tag", -1, GmshInput::largest_tag));
      fields.finish("two node tags");
    }
  }
  return links;
}

std::vector<ListedLink> read_periodic_v4(GmshInput& input, const MeshBuilder& builder) {
  std::vector<ListedLink> links;
  input.begin_record();
  for (Index left = input.count("periodic links", 5); left > 0; --left) {
    ListedLink& link = links.emplace_back();
    input.continue_list();
    link.dimension = input.integer("dimension", 0, 3);
    input.integer("entity");
    input.integer("master entity");
    input.continue_list();
    const std::int64_t values = input.size("size of the transformation");
    if (values == affine_values) {
      link.affine = read_affine([&] {
        input.continue_list();
        return input.number(affine_entry);
      });
    } else if (values != 0) {
      refuse("a transformation has {} entries or none, and not {}", affine_values, values);
    }
    input.continue_list();
    link.pairs.resize(input.count("pairs of nodes", 2));
    for (auto& pair : link.pairs) {
      input.continue_list();
      for (Index& node : pair) node = builder.node(input.size("node tag"));
    }
    input.end_record("two node tags");
  }
  return links;
}

std::vector<PeriodicLink> completed_links(std::vector<ListedLink> listed, const Mesh& mesh) {
  if (listed.empty()) return {};
  Bounds bounds;
  for (const Position& place : mesh.positions) bounds.take(place);
  const double tolerance = same_place * length(bounds.high - bounds.low);
  const int of_sides = mesh.blocks.back().type.dimension() - 1;  // Shapes ascend in dimension.
  std::vector<Index> nodes;
  for (const ListedLink& link : listed) {
    if (link.dimension >= of_sides) continue;
    for (const auto& pair : link.pairs) nodes.insert(nodes.end(), pair.begin(), pair.end());
  }
  std::erase(nodes, MeshBuilder::no_node);
  NodesByPlace on_rims(mesh, nodes, tolerance);
  nodes.resize(mesh.nodes());
  std::iota(nodes.begin(), nodes.end(), 0);
  NodesByPlace anywhere(mesh, std::move(nodes), tolerance);

  std::vector<PeriodicLink> links;
  std::map<Affine, std::size_t> link_with;  // All sides that one motion takes are one link.
  for (ListedLink& link : listed) {
    const std::optional<Affine> motion = motion_of(link, mesh, tolerance);
    if (link.dimension != of_sides || !motion) {
      if (link.dimension >= of_sides || !link.pairs.empty()) links.push_back(std::move(link.pairs));
      continue;
    }
    const auto [entry, is_new] = link_with.try_emplace(*motion, links.size());
    if (is_new) links.push_back(on_rims.pairs_under(*motion));
    PeriodicLink& whole = links[entry->second];
    if (link.pairs.empty()) whole = anywhere.pairs_under(*motion);
    whole.insert(whole.end(), link.pairs.begin(), link.pairs.end());
  }
  return links;
}

}  // namespace yoke::io
