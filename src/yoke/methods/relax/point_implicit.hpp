#pragma once

#include "yoke/core/error.hpp"
#include "yoke/methods/build.hpp"

namespace yoke {

/// Its catcher knows what the user calls the row.
class SingularBlock : public MethodError {
 public:
  SingularBlock(GlobalIndex row, int size)
      : MethodError("a diagonal block is singular"), first_row(row), block_size(size) {}
  GlobalIndex first_row;
  int block_size;
};

struct PointImplicitOptions {
  int block_size = 1;  // No part may cut a block.
  double omega = 1;
  Sweep sweep = Sweep::forward;
  int sweeps = 1;          // In each application.
  bool in_single = false;  // The blocks off the diagonal. All arithmetic is in double.
  /// The user's numbers of this rank's rows, if they were reordered, so that the colours are not.
  std::optional<std::vector<Index>> given_rows = {};
};

/// Block Gauss-Seidel in the order of a colouring of the nodes: Zubair, Abolghasemi and Orender,
/// "Hybrid implementation of a multicolor point-implicit linear solver on CPU and GPU".
/// A refresh takes all new values, and keeps the order. Both throw SingularBlock.
template <class T>
SolverPtr<T> make_point_implicit(const System<T>& system, const PointImplicitOptions& options);

template <class T>
SolverPtr<T> build_point_implicit(const BuildRequest<T>& request);

}  // namespace yoke
