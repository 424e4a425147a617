#include "yoke/parts/redistribution.hpp"

#include <algorithm>

namespace yoke {

std::vector<SharedRows> shared_rows(const Layout& own, const Layout& other) {
  std::vector<SharedRows> shared;
  for (int p = 0; p < own.parts(); ++p) {
    for (GlobalIndex row = own.first(p); row < own.first(p + 1);) {
      const int piece = other.owner(row);
      const GlobalIndex end = std::min(own.first(p + 1), other.start(piece + 1));
      shared.push_back(
          {p, piece, static_cast<Index>(row - own.first(p)), static_cast<Index>(end - row)});
      row = end;
    }
  }
  return shared;
}

}  // namespace yoke
