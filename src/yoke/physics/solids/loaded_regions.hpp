#pragma once

#include <string>
#include <vector>

#include "yoke/core/index.hpp"

namespace yoke {

/// The regions in which one table's loads act, and the keys of their total in the report.
struct LoadedRegions {
  std::vector<std::string> keys;
  std::vector<Index> regions;
};

}  // namespace yoke
