#pragma once

#include "yoke/methods/build.hpp"

namespace yoke {

/// A sparse factorisation, always in double precision; see docs/direct.md.
template <class T>
SolverPtr<T> build_direct(const BuildRequest<T>& request);

}  // namespace yoke
