#include "yoke/io/gmsh/gmsh_sections.hpp"

#include <cstdlib>

#include "yoke/io/errors.hpp"

namespace yoke::io {
namespace {

using enum CellShape;
using enum CellOrder;

/// Gmsh's element types, from 1.
constexpr std::array<CellType, 19> cell_types{{
    {line, first},
    {triangle, first},
    {quadrilateral, first},
    {tetrahedron, first},
    {hexahedron, first},
    {prism, first},
    {pyramid, first},
    {line, second},
    {triangle, second},
    {quadrilateral, second},
    {tetrahedron, second},
    {hexahedron, second},
    {prism, second},
    {pyramid, second},
    {point, first},
    {quadrilateral, second_incomplete},
    {hexahedron, second_incomplete},
    {prism, second_incomplete},
    {pyramid, second_incomplete},
}};

CellType read_cell_type(GmshInput& input) {
  const int number = input.integer("element type");
  if (number < 1 || number > std::ssize(cell_types)) {
    refuse(
        "the element type {} is not supported; Yoke reads types 1 to {}, which are of first and "
        "second order",
        number, cell_types.size());
  }
  return cell_types[number - 1];
}

/// A minus sign only says that the group holds the entity in reverse.
int read_group_number(GmshInput& input) { return std::abs(input.integer("physical group")); }

/// Reads the nodes with which an element's record ends, and adds the cell.
void read_cell(GmshInput& input, const MeshBuilder& builder, CellBlock& block, FileTag tag,
               Index group_set) {
  for (int left = block.type.nodes(); left > 0; --left) {
    const FileTag node_tag = input.size("node tag");
    const Index node = builder.node(node_tag);
    if (node == MeshBuilder::no_node) {
      refuse("element {} has the node {}, which $Nodes does not list", tag, node_tag);
    }
    block.nodes.push_back(node);
  }
  input.end_record("an element and as many nodes as its type has");
  block.tags.push_back(tag);
  block.group_set_of.push_back(group_set);
}

Index read_count_line(GmshInput& input, std::string_view items, int values) {
  Fields fields(input.line());
  const std::int64_t count = fields.integer("count", 0, GmshInput::largest_tag);
  fields.finish("a count");
  return input.checked_count(count, items, values);
}

/// Takes a block's `count` from the items that its section has `left`.
void deduct(Index count, Index& left, std::string_view items) {
  if (count > left) refuse("the blocks hold more {} than the section promises", items);
  left -= count;
}

void skip_integers(GmshInput& input, Index count, std::string_view what) {
  for (Index k = 0; k < count; ++k) input.integer(what);
}

struct BlockCounts {
  Index blocks;
  Index items;
};

BlockCounts read_block_counts(GmshInput& input, std::string_view items, int values) {
  input.begin_record();
  const BlockCounts counts{input.count("blocks", 4), input.count(items, values)};
  input.size("least tag");
  input.size("greatest tag");
  input.end_record("two counts and two tags");
  return counts;
}

void read_entity(GmshInput& input, MeshBuilder& builder, Entities& entities, int dimension,
                 bool partitioned) {
  input.begin_record();
  const int tag = input.integer("entity");
  bool is_cut = false;
  if (partitioned) {
    is_cut = input.integer("parent's dimension") > dimension;
    input.integer("parent");
    skip_integers(input, input.count("partitions", 1), "partition");
  }
  input.skip_doubles(dimension == 0 ? 3 : 6, "bounding box");
  std::vector<int> numbers(input.count("physical groups", 1));
  for (int& number : numbers) number = read_group_number(input);
  std::erase(numbers, 0);
  if (dimension > 0) skip_integers(input, input.count("bounding entities", 1), "bounding entity");
  input.end_record("one entity");
  entities[{dimension, tag}] =
      is_cut ? std::nullopt : std::optional(builder.group_set(dimension, numbers));
}

std::optional<Index> group_set_of_entity(MeshBuilder& builder, const Entities& entities,
                                         int dimension, int tag) {
  if (entities.empty()) return builder.group_set(dimension, {});
  const auto found = entities.find({dimension, tag});
  if (found == entities.end()) {
    refuse("$Entities does not list the entity {} of dimension {}", tag, dimension);
  }
  return found->second;
}

}  // namespace

void read_physical_names(GmshInput& input, MeshBuilder& builder) {
  for (Index left = read_count_line(input, "names", 3); left > 0; --left) {
    // Gmsh escapes nothing, so a name reaches to the last quote.
    const std::string_view text = input.line();
    const std::size_t open = text.find('"');
    if (open >= text.size() - 1 || !text.ends_with('"')) {
      refuse("expected a dimension, a number and a name in double quotes, but found {}",
             quote(text));
    }
    Fields fields(text.substr(0, open));
    const auto dimension = static_cast<int>(fields.integer("dimension", 0, 3));
    const auto number = static_cast<int>(
        fields.integer("physical group", -GmshInput::largest_int, GmshInput::largest_int));
    fields.finish("a dimension, a number and a name");
    builder.name_group(dimension, std::abs(number),
                       std::string(text.substr(open + 1, text.size() - open - 2)));
  }
}

void read_nodes_v2(GmshInput& input, MeshBuilder& builder, bool parametric) {
  std::vector<FileTag> tags;
  std::vector<Position> positions;
  for (Index left = read_count_line(input, "nodes", 4); left > 0; --left) {
    input.begin_record();
    tags.push_back(input.size("node tag"));
    positions.push_back(input.position(tags.back()));
    if (parametric) {
      const int dimension = input.integer("dimension", 0, 3);
      input.integer("entity");
      input.skip_doubles(dimension == 3 ? 0 : dimension, "parametric coordinate");
    }
    input.end_record("a node's tag and coordinates");
  }
  builder.set_nodes(std::move(tags), std::move(positions));
}

void read_elements_v2(GmshInput& input, MeshBuilder& builder) {
  CellBlock* block = nullptr;
  int group = 0;
  Index group_set = 0;
  // The first label is the physical group, or 0; the entity and the partitions follow.
  const auto read_labels_and_nodes = [&](FileTag tag, CellType type, int labels) {
    const int number = labels > 0 ? read_group_number(input) : 0;
    skip_integers(input, labels - 1, "element's tag");
    if (block == nullptr || block->type != type || group != number) {
      block = &builder.block(type);
      group = number;
      group_set = builder.group_set(type.dimension(), std::vector<int>(group == 0 ? 0 : 1, group));
    }
    read_cell(input, builder, *block, tag, group_set);
  };

  for (Index left = read_count_line(input, "elements", 2); left > 0;) {
    if (input.is_binary()) {
      const CellType type = read_cell_type(input);
      const Index count = input.count("elements", 1 + type.nodes());
      const int labels = input.integer("number of tags", 0);
      deduct(count, left, "elements");
      for (Index k = 0; k < count; ++k) read_labels_and_nodes(input.size("element"), type, labels);
    } else {
      input.begin_record();
      const FileTag tag = input.size("element");
      const CellType type = read_cell_type(input);
      read_labels_and_nodes(tag, type, input.integer("number of tags", 0));
      --left;
    }
  }
  // This version lists an element once for each of its groups.
  builder.merge_repeated_cells();
}

void read_entities(GmshInput& input, MeshBuilder& builder, Entities& entities, bool partitioned) {
  if (partitioned) {
    input.continue_list();
    input.size("number of partitions");
    input.continue_list();
    for (Index left = input.count("ghost entities", 2); left > 0; --left) {
      input.continue_list();
      skip_integers(input, 2, "ghost entity");
    }
  }
  input.continue_list();
  std::array<Index, 4> counts{};
  for (Index& count : counts) count = input.count("entities", 5);
  input.end_record("four counts");
  for (int dimension = 0; dimension < std::ssize(counts); ++dimension) {
    for (Index k = 0; k < counts[dimension]; ++k) {
      read_entity(input, builder, entities, dimension, partitioned);
    }
  }
}

void read_nodes_v4(GmshInput& input, MeshBuilder& builder) {
  auto [blocks, left] = read_block_counts(input, "nodes", 4);
  std::vector<FileTag> tags;
  std::vector<Position> positions;
  for (; blocks > 0; --blocks) {
    input.begin_record();
    const int dimension = input.integer("dimension", 0, 3);
    input.integer("entity");
    const int parameters = input.integer("flag for parametric nodes", 0, 1) * dimension;
    const Index count = input.count("nodes", 4);
    input.end_record("a dimension, an entity, a flag and a count");
    deduct(count, left, "nodes");

    for (Index k = 0; k < count; ++k) {
      input.continue_list();
      tags.push_back(input.size("node tag"));
    }
    input.end_record("the tags of a block's nodes");
    while (positions.size() < tags.size()) {
      input.begin_record();
      positions.push_back(input.position(tags[positions.size()]));
      input.skip_doubles(parameters, "parametric coordinate");
      input.end_record("a node's coordinates");
    }
  }
  if (left > 0) refuse("the blocks lack {} of the nodes that the section promises", left);
  builder.set_nodes(std::move(tags), std::move(positions));
}

void read_elements_v4(GmshInput& input, MeshBuilder& builder, const Entities& entities) {
  auto [blocks, left] = read_block_counts(input, "elements", 2);
  for (; blocks > 0; --blocks) {
    input.begin_record();
    const int dimension = input.integer("dimension", 0, 3);
    const int entity = input.integer("entity");
    const CellType type = read_cell_type(input);
    const Index count = input.count("elements", 1 + type.nodes());
    input.end_record("a dimension, an entity, a type and a count");
    deduct(count, left, "elements");
    if (type.dimension() != dimension) {
      refuse("an entity of dimension {} has elements of dimension {}", dimension, type.dimension());
    }

    const std::optional<Index> group_set =
        group_set_of_entity(builder, entities, dimension, entity);
    CellBlock left_out{type, {}, {}, {}};
    CellBlock& block = group_set ? builder.block(type) : left_out;
    for (Index k = 0; k < count; ++k) {
      input.begin_record();
      read_cell(input, builder, block, input.size("element"), group_set.value_or(0));
    }
  }
  if (left > 0) refuse("the blocks lack {} of the elements that the section promises", left);
}

}  // namespace yoke::io
