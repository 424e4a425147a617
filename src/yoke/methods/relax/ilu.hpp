#pragma once

#include "yoke/methods/build.hpp"

namespace yoke {

struct IluOptions {
  int block_size = 1;  // No part may cut a block.
  int fill = 0;
  Ordering ordering = Ordering::colour;
  bool in_single = false;  // The blocks off the diagonal. All arithmetic is in double.
};

/// An incomplete factorisation of each part in blocks. Meijerink and van der Vorst, "An iterative
/// solution method for linear systems of which the coefficient matrix is a symmetric M-matrix".
/// Throws MethodError if the fill is too much. A refresh takes all new values, and keeps the
/// pattern.
template <class T>
SolverPtr<T> make_ilu(const System<T>& system, const IluOptions& options);

template <class T>
SolverPtr<T> build_ilu(const BuildRequest<T>& request);

}  // namespace yoke
