#pragma once

#include <string>
#include <vector>

#include "yoke/expr/formula.hpp"

// Values from a case file that remember their origin. Each `where` starts a message about its item,
// such as "plate.toml: line 12: material.all.source".
namespace yoke {

struct GivenFormula {
  Formula formula;
  std::string where;
};

/// One formula for each axis, or none.
using GivenVector = std::vector<GivenFormula>;

/// A physical group of the mesh. The tables of materials and boundaries derive from it.
struct NamedGroup {
  std::string group;  // A name, a number or "all".
  std::string where;
};

}  // namespace yoke
