#pragma once

#include <optional>
#include <string>

#include "yoke/core/host_arrays.hpp"
#include "yoke/core/progress.hpp"
#include "yoke/parts/ranks.hpp"

// What a caller hands over. All values are finite. With several ranks, each has the next
// consecutive rows, with global columns, or none. If one has them all, Yoke partitions them.
namespace yoke {

/// What the user knows about a matrix.
struct Hints {
  std::optional<HostArray> coordinates;     // nodes x dimension, a node's unknowns adjacent
  std::optional<HostArray> near_nullspace;  // rows x modes
  std::optional<HostArray> nullspace;       // rows x modes; removed from b and x
  std::optional<int> block_size;
  /// For edge elements: each row's first node and last, and the vector between them. Every node is
  /// on an edge.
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
};

}  // namespace yoke
