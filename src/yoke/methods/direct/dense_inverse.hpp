#pragma once

#include "yoke/methods/solver.hpp"

namespace yoke {

/// Inverts a small equilibrated matrix on the device, by Gauss-Jordan elimination down the
/// diagonal. Unknowns whose pivot vanishes are held at zero, which solves a consistent singular
/// system.
template <class T>
SolverPtr<T> make_dense_inverse(const System<T>& system);

}  // namespace yoke
