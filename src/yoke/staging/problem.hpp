#pragma once

#include <optional>
#include <string>

#include "yoke/core/host_arrays.hpp"
#include "yoke/core/progress.hpp"
#include "yoke/parts/ranks.hpp"

// What a caller hands over. All values are finite. With several ranks, each has the next
// consecutive rows, with global columns, or none. If one has them all, Yoke partitions them.
namespace yoke {

/// What the user knows about a matrix. Staging takes it through `resolved_hints`.
struct Hints {
  /// A position for each node, or for each unknown. With `gradient`, for each of its nodes.
  std::optional<HostArray> coordinates;
  std::optional<HostArray> near_nullspace;  // rows x modes
  std::optional<HostArray> nullspace;       // rows x modes; removed from b and x
  std::optional<HostArray> fields;          // An integer for each row.
  std::optional<int> block_size;
  std::optional<HostMatrix> gradient;  // Of edge elements: rows x the nodes of all ranks.
  /// What the gradient and its coordinates become: each row's first node and last, or -1 for one
  /// that was eliminated, and the vector between them.
  std::optional<HostArray> edges;
};

struct HostSystem : Hints {
  HostMatrix matrix;
};

struct Problem : HostSystem {
  HostArray rhs;                   // rows x k
  std::optional<HostArray> guess;  // rows x k
};

struct RunOptions {
  std::string device = "auto";  // Or cpu, gpu, gpu:N, debug or debug:N, joined by +.
  std::optional<int> threads = {};
  int repeat = 1;
  OnProgress on_progress = {};
  RanksPtr ranks = single_rank();
  /// Whether it is mere chance which ranks have which rows, and the matrix is never updated.
  bool may_repartition = false;
};

}  // namespace yoke
