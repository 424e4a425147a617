#pragma once

#include "yoke/parts/route.hpp"
#include "yoke/parts/vector.hpp"

namespace yoke {

/// Collective: copies a vector to one with the same rows in other parts.
template <class T>
void redistribute(const Vector<T>& from, Vector<T>& to) {
  Route(from.layout(), to.layout())
      .send([&](int p) { return from[p]; }, [&](int p) { return to[p]; });
}

}  // namespace yoke
