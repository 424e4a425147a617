#pragma once

#include <vector>

#include "yoke/krylov/solver.hpp"

namespace yoke {

/// One level of a hierarchy. The last has no transfers, and its smoother is the coarse solver.
template <class T>
struct Level {
  SolverPtr<T> smoother;
  MatrixOperatorPtr<T> restriction;
  MatrixOperatorPtr<T> prolongation;
};

template <class T>
using Hierarchy = std::vector<Level<T>>;

struct CycleShape {
  Cycle kind = Cycle::v;
  int pre = 1;
  int post = 1;
};

template <class T>
SolverPtr<T> make_cycle(MatrixOperatorPtr<T> finest, Hierarchy<T> hierarchy, CycleShape shape);

}  // namespace yoke
