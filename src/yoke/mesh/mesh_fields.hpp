#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace yoke {

struct MeshField {
  std::string name;
  std::variant<std::vector<double>, std::vector<std::int32_t>, std::vector<std::int64_t>> values;
  int components = 1;  // Adjacent in `values`.
};

struct MeshFields {
  std::vector<MeshField> on_nodes;
  std::vector<MeshField> on_cells;  // One block after another.
  std::vector<MeshField> on_whole;  // Of any length.
};

}  // namespace yoke
