#pragma once

#include "yoke/device/kernel.hpp"

namespace yoke {

struct FillConstantMode {
  int unknowns;
  int unknown;
  double* mode;
  YOKE_KERNEL void operator()(Index i) const { mode[i] = i % unknowns == unknown ? 1 : 0; }
};

/// The rotation that turns axis `from` towards axis `to`, about the centre.
struct FillRotation {
  int unknowns;
  int from;
  int to;
  int angle;  // The unknown that is this rotation's angle, or -1.
  const double* along_from;
  const double* along_to;
  double centre_from;
  double centre_to;
  double* mode;

  YOKE_KERNEL void operator()(Index i) const {
    const int unknown = i % unknowns;
    mode[i] = unknown == from ? centre_to - along_to[i / unknowns]
              : unknown == to ? along_from[i / unknowns] - centre_from
                              : (unknown == angle ? 1 : 0);
  }
};

/// Keeps a relaxed mode from vanishing or changing sign, since it is a factor in every strength of
/// connection of its node.
template <class T>
struct KeepSign {
  const T* before;
  T* after;

  YOKE_KERNEL void operator()(Index i) const {
    const T least = T(0.01) * before[i];
    after[i] = before[i] < 0 ? smaller(after[i], least) : larger(after[i], least);
  }
};

}  // namespace yoke
