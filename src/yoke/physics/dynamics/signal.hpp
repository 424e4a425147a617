#pragma once

#include <string>
#include <vector>

#include "yoke/expr/program.hpp"

namespace yoke {

/// The factor of a load that depends on time alone. A sample at the start of each step serves where
/// it is smooth. Across a jump or a short blow, each step's true impulse is shared between the
/// step's ends, the nearer taking more, which gives a free mass its true speed and place.
struct LoadSignal {
  std::vector<Instruction> program;
  std::string where;
  int of_terms;  // The `program` of the timed terms that it is a factor of.

  struct Value {
    double value;
    bool is_sample = true;
    bool is_in_doubt = false;  // It changes too often to be integrated.
  };
  /// What acts at `time`, between steps of these lengths. Either may be zero.
  [[nodiscard]] Value at(double time, double before, double after) const;
};

}  // namespace yoke
