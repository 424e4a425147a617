#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "yoke/core/settings.hpp"
#include "yoke/expr/formula.hpp"
#include "yoke/fem/element_kind.hpp"
#include "yoke/mesh/box.hpp"

// What a case file says, checked as far as that can be done without the mesh. Each `where` starts
// a message about its item, such as "plate.toml: line 12: material.all.source".
namespace yoke {

struct GivenFormula {
  Formula formula;
  std::string where;
};

struct MaterialTable {
  std::string group;  // A name, a number or "all".
  std::string where;
  std::vector<GivenFormula> conductivity;  // None, one, or one for each axis.
  std::optional<GivenFormula> reaction;
  std::optional<GivenFormula> source;
  std::optional<GivenFormula> capacity;
};

struct Convection {
  GivenFormula coefficient;
  GivenFormula ambient;
};

/// `value` excludes the other two. A table with none of them only asks for its flow.
struct BoundaryTable {
  std::string group;
  std::string where;
  std::optional<GivenFormula> value;
  std::optional<GivenFormula> flux;
  std::optional<Convection> convection;
};

struct Probe {
  std::string name;
  std::string where;
  std::vector<double> position;  // Two or three coordinates.
};

struct TimeSpan {
  double end = 0;
  std::optional<double> step;
};

struct Case {
  std::string name;  // Starts a message about the whole of it.

  std::optional<Box> box;  // Else the file.
  std::filesystem::path mesh_file;
  int refine = 0;
  double scale = 1;

  ElementKind element = ElementKind::linear;
  std::string element_where;
  // Both are in the order in which the user gave them.
  std::vector<MaterialTable> materials;
  std::vector<BoundaryTable> boundaries;

  std::optional<TimeSpan> time;
  std::optional<GivenFormula> initial;

  Settings settings;

  std::vector<Probe> probes;
  std::optional<GivenFormula> exact;
  std::optional<std::filesystem::path> output_file;
  std::optional<std::filesystem::path> matrix_file;
  std::optional<std::filesystem::path> rhs_file;
};

}  // namespace yoke
