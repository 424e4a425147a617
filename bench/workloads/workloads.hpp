#pragma once

#include <string_view>

#include "variation.hpp"
#include "yoke/staging/solve.hpp"

namespace yoke::bench {

struct Workload {
  std::string_view name;
  int size = 0;  // Points a side; cells across for `elastic`; refinements for `tets`.
};

enum class DefaultSize { cpu, gpu };

/// Reads NAME or NAME:SIZE. Throws InputError.
Workload parse_workload(std::string_view text, DefaultSize default_size);

/// The system, with a random b in [0, 1). Only `elastic` has coordinates.
Problem make_problem(const Workload& workload);

/// The matrix for another material, with the same pattern. Only `jumps` and `elastic` have one.
std::optional<HostMatrix> varied_matrix(const Workload& workload, const Variation& variation);

/// Turns A x = b into (D A D) y = D b, with D diagonal, random and within 1% of one, so that no
/// solver profits from a grid's few distinct values.
void scale_symmetrically(Problem& problem);

}  // namespace yoke::bench
