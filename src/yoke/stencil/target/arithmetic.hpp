#pragma once

#include "yoke/stencil/runtime/step.hpp"

// What a printed formula needs beyond the functions of <cmath>.
namespace yoke::stencil {

template <class T>
STENCIL_KERNEL T size_of(T a) {
  return a < 0 ? -a : a;
}

template <class T>
STENCIL_KERNEL T sign_of(T a) {
  return a > 0 ? T(1) : (a < 0 ? T(-1) : a);
}

// Unlike C's, these two pass a NaN on.
template <class T>
STENCIL_KERNEL T least(T a, T b) {
  return a < b || a != a ? a : b;
}

template <class T>
STENCIL_KERNEL T greatest(T a, T b) {
  return b < a || a != a ? a : b;
}

template <class T>
STENCIL_KERNEL T square(T a) {
  return a * a;
}

/// The chain rule: zero where the inner function is flat, even if the outer slope is not finite.
template <class T>
STENCIL_KERNEL T chain(T outer, T inner) {
  return inner == 0 ? T(0) : outer * inner;
}

template <int Exponent, class T>
STENCIL_KERNEL T raised(T base) {
  if constexpr (Exponent < 0) {
    return 1 / raised<-Exponent>(base);
  } else if constexpr (Exponent == 1) {
    return base;
  } else {
    return square(raised<Exponent / 2>(base)) * (Exponent % 2 != 0 ? base : T(1));
  }
}

}  // namespace yoke::stencil
