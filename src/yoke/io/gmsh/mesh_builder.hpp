#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "yoke/mesh/mesh.hpp"

namespace yoke::io {

/// Makes a mesh of what a file lists: nodes known by tags, and groups known by numbers.
class MeshBuilder {
 public:
  static constexpr Index no_node = -1;

  /// Refuses a tag that repeats.
  void set_nodes(std::vector<FileTag> tags, std::vector<Position> positions);

  /// The node with this tag, or `no_node`.
  [[nodiscard]] Index node(FileTag tag) const {
    if (!sorted_tags_.empty()) return search_node(tag);
    const FileTag slot = tag - least_tag_;
    return slot >= 0 && slot < std::ssize(node_in_slot_) ? node_in_slot_[slot] : no_node;
  }

  /// The block to which the cells of this type are added.
  CellBlock& block(CellType type);

  /// What goes into `CellBlock::group_set_of` for a cell in these groups.
  Index group_set(int dimension, const std::vector<int>& numbers);

  void name_group(int dimension, int number, std::string name);

  /// Keeps the first of the cells that have the same nodes, and puts it in the groups of all.
  void merge_repeated_cells();

  Mesh finish() &&;

 private:
  using GroupKey = std::pair<int, int>;  // Dimension and number.

  [[nodiscard]] Index search_node(FileTag tag) const;
  Index index_of(std::vector<GroupKey> set);
  void merge_repeated_cells(CellBlock& block);
  void number_groups();

  Mesh mesh_;
  std::map<CellType, CellBlock> blocks_;

  // Tags that lie close together index a table, and others are searched.
  FileTag least_tag_ = 0;
  std::vector<Index> node_in_slot_;
  std::vector<std::pair<FileTag, Index>> sorted_tags_;

  std::map<GroupKey, std::string> names_;
  std::vector<std::vector<GroupKey>> sets_;
  std::map<std::vector<GroupKey>, Index> index_of_set_;
};

}  // namespace yoke::io
