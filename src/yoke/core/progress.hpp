#pragma once

#include <functional>
#include <string_view>

namespace yoke {

/// Where a running solve stands.
struct Progress {
  std::string_view solver;  // Such as "cg + amg".
  int iterations = 0;       // Zero while it is set up.
  double residual = 1;
  int steps = 0;  // Of an explicit run, whose `iterations` are those done.
};
using OnProgress = std::function<void(const Progress&)>;

}  // namespace yoke
