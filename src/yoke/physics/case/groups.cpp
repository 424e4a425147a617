#include "yoke/physics/case/groups.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "yoke/core/error.hpp"
#include "yoke/mesh/cell_order.hpp"

namespace yoke {
namespace {

constexpr Index the_rest = -1;
constexpr std::array<const char*, 4> dimension_names{"points", "curves", "surfaces", "volumes"};

std::string label_of(const PhysicalGroup& group) {
  return group.name.empty() ? std::to_string(group.number)
                            : fmt::format("{} ({})", group.name, group.number);
}

/// Among the groups with a dimension from `lowest` to `highest`. A name wins over a number, and
/// then the higher dimension.
Index find_group(const Mesh& mesh, const NamedGroup& table, int lowest, int highest) {
  const auto fits = [&](const PhysicalGroup& group) {
    return group.dimension >= lowest && group.dimension <= highest;
  };
  const auto has_name = [&](const PhysicalGroup& group) { return group.name == table.group; };
  const auto has_number = [&](const PhysicalGroup& group) {
    return std::to_string(group.number) == table.group;
  };
  for (const bool by_name : {true, false}) {
    for (auto g = static_cast<Index>(mesh.groups.size()); g-- > 0;) {
      const PhysicalGroup& group = mesh.groups[g];
      if (fits(group) && (by_name ? has_name(group) : has_number(group))) return g;
    }
  }
  if (table.group == "all") return the_rest;

  std::string cause = fmt::format("the mesh has no group '{}'", table.group);
  std::vector<std::string> known;
  for (const PhysicalGroup& group : mesh.groups) {
    if (fits(group)) {
      known.push_back(label_of(group));
    } else if (has_name(group) || has_number(group)) {
      cause = fmt::format("the group '{}' is of {}, and this table needs {}", table.group,
                          dimension_names[group.dimension], dimension_names[highest]);
    }
  }
  if (known.empty())
    throw InputError(fmt::format("{}: {}. No group fits here, but 'all' does", table.where, cause));
  throw InputError(fmt::format("{}: {}. The groups that fit here are {}, and all", table.where,
                               cause, fmt::join(known, ", ")));
}

bool has_group(const Mesh& mesh, Index group_set, Index group) {
  return std::ranges::binary_search(mesh.group_sets[group_set], group);
}

std::vector<Index> entities_of_group(const Mesh& mesh, const Domain& domain, Index group,
                                     const std::string& where) {
  std::vector<Index> entities;
  for (const CellBlock& block : mesh.blocks) {
    if (block.type.dimension() != mesh.groups[group].dimension) continue;
    for (Index c = 0; c < block.cells(); ++c) {
      if (!has_group(mesh, block.group_set_of[c], group)) continue;
      if (entities.emplace_back(domain.find(CellOfMesh{&block, c}.corners())) >= 0) continue;
      throw InputError(
          fmt::format("{}: element {} of this group is not a side of any cell. Is the group "
                      "embedded in the body, and "
                      "is all of the body in a physical group?",
                      where, block.tags[c]));
    }
  }
  if (entities.empty()) throw InputError(fmt::format("{}: the group has no elements", where));
  std::ranges::sort(entities);
  entities.erase(std::unique(entities.begin(), entities.end()), entities.end());
  return entities;
}

}  // namespace

std::vector<std::vector<int>> tables_of_regions(const Mesh& mesh,
                                                std::span<const NamedGroup> tables) {
  std::vector<std::vector<int>> of_set(mesh.group_sets.size());
  for (int t = 0; t < std::ssize(tables); ++t) {
    const Index group = find_group(mesh, tables[t], dimension_of(mesh), dimension_of(mesh));
    for (Index set = 0; set < std::ssize(of_set); ++set) {
      if (group != the_rest && !has_group(mesh, set, group)) continue;
      of_set[set].insert(tables[t].group == "all" ? of_set[set].begin() : of_set[set].end(), t);
    }
  }
  return of_set;
}

std::vector<std::vector<Index>> entities_of_boundaries(const Mesh& mesh, const Domain& domain,
                                                       std::span<const NamedGroup> tables) {
  std::vector<std::vector<Index>> entities(tables.size());
  std::vector<bool> is_named(domain.entities());
  std::vector<Index>* rest = nullptr;
  for (std::size_t t = 0; t < tables.size(); ++t) {
    const Index group = find_group(mesh, tables[t], 0, domain.dimension() - 1);
    if (group == the_rest) {
      rest = &entities[t];
    } else {
      entities[t] = entities_of_group(mesh, domain, group, tables[t].where);
    }
    for (const Index entity : entities[t]) is_named[entity] = true;
  }
  for (Index e = 0; rest != nullptr && e < domain.entities(); ++e) {
    if (domain.is_outer_facet(e) && !is_named[e]) rest->push_back(e);
  }
  return entities;
}

std::vector<Index> regions_of(const Mesh& mesh, const NamedGroup& table) {
  std::vector<Index> marks;
  for (const std::vector<int>& tables : tables_of_regions(mesh, {&table, 1}))
    marks.push_back(tables.empty() ? 0 : 1);
  return marks;
}

std::string groups_in_words(const Mesh& mesh, Index group_set) {
  std::vector<std::string> labels;
  for (const Index group : mesh.group_sets[group_set])
    labels.push_back(label_of(mesh.groups[group]));
  if (labels.empty()) return "no group";
  return fmt::format("the group{} {}", labels.size() > 1 ? "s" : "", fmt::join(labels, ", "));
}

void check_elements(const MeshCase& given, const Domain& domain) {
  for (Index s = 0; s < domain.solids(); ++s) {
    const CellShape shape = domain.patches()[s].shape;
    if (has_element(given.element, shape)) continue;
    const bool is_prism = shape == CellShape::prism;
    throw InputError(fmt::format(
        "{}: there is no {} element on {}, and element {} is one. Use {}", given.element_where,
        given.element == ElementKind::quadratic ? "quadratic" : "nonconforming",
        is_prism ? "a prism" : "a pyramid", domain.tag(s),
        is_prism ? "linear or quadratic" : "linear"));
  }
}

void refuse_lack(const MeshCase& given, const Mesh& mesh, const Domain& domain, Index solid,
                 std::string_view key) {
  throw InputError(fmt::format(
      "{}: element {}, which is in {}, has no {}. Give one in [material.all] or for its group",
      given.name, domain.tag(solid), groups_in_words(mesh, domain.patches()[solid].region), key));
}

}  // namespace yoke
