#include "yoke/io/gmsh/mesh_builder.hpp"

#include <algorithm>
#include <bit>

#include "yoke/io/errors.hpp"

namespace yoke::io {
namespace {

[[noreturn]] void refuse_repeated_node(FileTag tag) { refuse("node {} is listed twice", tag); }

/// The same for any order of the nodes, since a cell may be repeated in reverse.
std::uint64_t hash_of(std::span<const Index> nodes) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  std::uint64_t sum = 0;
  for (const Index node : nodes) {
    const std::uint64_t spread = node * golden_ratio;
    sum += (spread ^ (spread >> 32)) * golden_ratio;
  }
  return sum >> 32;
}

}  // namespace

void MeshBuilder::set_nodes(std::vector<FileTag> tags, std::vector<Position> positions) {
  mesh_.node_tags = std::move(tags);
  mesh_.positions = std::move(positions);
  if (mesh_.nodes() == 0) return;

  constexpr FileTag most_slots_a_node = 8;
  const auto [least, most] = std::ranges::minmax(mesh_.node_tags);
  if (most - least < most_slots_a_node * mesh_.nodes()) {
    least_tag_ = least;
    node_in_slot_.assign(most - least + 1, no_node);
    for (Index k = 0; k < mesh_.nodes(); ++k) {
      const FileTag tag = mesh_.node_tags[k];
      if (std::exchange(node_in_slot_[tag - least], k) != no_node) refuse_repeated_node(tag);
    }
    return;
  }
  for (Index k = 0; k < mesh_.nodes(); ++k) sorted_tags_.emplace_back(mesh_.node_tags[k], k);
  std::sort(sorted_tags_.begin(), sorted_tags_.end());
  for (Index k = 1; k < mesh_.nodes(); ++k) {
    const FileTag tag = sorted_tags_[k].first;
    if (tag == sorted_tags_[k - 1].first) refuse_repeated_node(tag);
  }
}

Index MeshBuilder::search_node(FileTag tag) const {
  const auto found = std::lower_bound(sorted_tags_.begin(), sorted_tags_.end(), std::pair(tag, 0));
  return found != sorted_tags_.end() && found->first == tag ? found->second : no_node;
}

CellBlock& MeshBuilder::block(CellType type) {
  CellBlock& found = blocks_[type];
  found.type = type;
  return found;
}

Index MeshBuilder::group_set(int dimension, const std::vector<int>& numbers) {
  std::vector<GroupKey> set;
  set.reserve(numbers.size());
  for (const int number : numbers) set.emplace_back(dimension, number);
  return index_of(std::move(set));
}

Index MeshBuilder::index_of(std::vector<GroupKey> set) {
  std::sort(set.begin(), set.end());
  set.erase(std::unique(set.begin(), set.end()), set.end());
  const auto [entry, is_new] = index_of_set_.try_emplace(set, static_cast<Index>(sets_.size()));
  if (is_new) sets_.push_back(std::move(set));
  return entry->second;
}

void MeshBuilder::name_group(int dimension, int number, std::string name) {
  names_[{dimension, number}] = std::move(name);
}

void MeshBuilder::merge_repeated_cells() {
  for (auto& [type, cells] : blocks_) merge_repeated_cells(cells);
}

void MeshBuilder::merge_repeated_cells(CellBlock& block) {
  // A hash table of the cells kept, with linear probing.
  constexpr Index vacant = -1;
  std::vector<Index> table(std::bit_ceil(2 * block.tags.size()), vacant);
  const std::size_t width = block.type.nodes();
  Index kept = 0;
  for (Index cell = 0; cell < block.cells(); ++cell) {
    const std::span<const Index> nodes = block.nodes_of(cell);
    std::size_t slot = hash_of(nodes) & (table.size() - 1);
    while (table[slot] != vacant &&
           !std::is_permutation(nodes.begin(), nodes.end(), block.nodes_of(table[slot]).begin())) {
      slot = (slot + 1) & (table.size() - 1);
    }

    if (table[slot] != vacant) {
      Index& set_of_first = block.group_set_of[table[slot]];
      std::vector<GroupKey> both = sets_[set_of_first];
      for (const GroupKey& group : sets_[block.group_set_of[cell]]) both.push_back(group);
      set_of_first = index_of(std::move(both));
      continue;
    }
    if (kept != cell) {
      std::copy(nodes.begin(), nodes.end(), &block.nodes[kept * width]);
      block.tags[kept] = block.tags[cell];
      block.group_set_of[kept] = block.group_set_of[cell];
    }
    table[slot] = kept++;
  }
  block.nodes.resize(kept * width);
  block.tags.resize(kept);
  block.group_set_of.resize(kept);
}

/// Keeps the sets that some cell is in, and the groups that have a cell or a name.
void MeshBuilder::number_groups() {
  constexpr Index unused = -1;
  std::vector<Index> renumbered(sets_.size(), unused);
  std::vector<Index> used;
  for (CellBlock& cells : mesh_.blocks) {
    for (Index& set : cells.group_set_of) {
      if (renumbered[set] == unused) {
        renumbered[set] = static_cast<Index>(used.size());
        used.push_back(set);
        for (const GroupKey& group : sets_[set]) names_.try_emplace(group);
      }
      set = renumbered[set];
    }
  }

  std::map<GroupKey, Index> index_of_group;
  for (auto& [group, name] : names_) {
    index_of_group[group] = static_cast<Index>(mesh_.groups.size());
    mesh_.groups.push_back({group.first, group.second, std::move(name)});
  }
  for (const Index set : used) {
    std::vector<Index>& indices = mesh_.group_sets.emplace_back();
    for (const GroupKey& group : sets_[set]) indices.push_back(index_of_group[group]);
  }
}

Mesh MeshBuilder::finish() && {
  for (auto& [type, cells] : blocks_) {
    if (cells.cells() > 0) mesh_.blocks.push_back(std::move(cells));
  }
  number_groups();
  return std::move(mesh_);
}

}  // namespace yoke::io
