#pragma once

#include <array>
#include <cmath>

#include "yoke/core/portable.hpp"

// Arithmetic on points and directions, of space or of a lattice.
namespace yoke {

template <class T>
using Triple = std::array<T, 3>;

template <class T>
YOKE_KERNEL Triple<T> operator+(const Triple<T>& a, const Triple<T>& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

template <class T>
YOKE_KERNEL Triple<T> operator-(const Triple<T>& a, const Triple<T>& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

template <class Factor, class T>
YOKE_KERNEL Triple<Factor> times(Factor factor, const Triple<T>& a) {
  return {factor * a[0], factor * a[1], factor * a[2]};
}

template <class A, class B>
YOKE_KERNEL auto inner(const Triple<A>& a, const Triple<B>& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

template <class T>
YOKE_KERNEL Triple<T> cross(const Triple<T>& a, const Triple<T>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

YOKE_KERNEL double length(const Triple<double>& a) { return std::sqrt(inner(a, a)); }

/// Three directions: the columns of a matrix.
template <class T>
using Axes = std::array<Triple<T>, 3>;

/// The sum of the axes, each times its coordinate.
template <class T, class Coordinate>
YOKE_KERNEL Triple<Coordinate> along(const Axes<T>& axes, const Triple<Coordinate>& at) {
  return times(at[0], axes[0]) + times(at[1], axes[1]) + times(at[2], axes[2]);
}

/// Its inner product with each axis.
YOKE_KERNEL Triple<double> onto(const Axes<double>& axes, const Triple<double>& vector) {
  return {inner(axes[0], vector), inner(axes[1], vector), inner(axes[2], vector)};
}

template <class T>
YOKE_KERNEL T determinant(const Axes<T>& axes) {
  return inner(cross(axes[0], axes[1]), axes[2]);
}

/// The rows of the inverse, times the determinant.
template <class T>
YOKE_KERNEL Axes<T> cofactors(const Axes<T>& axes) {
  return {cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1])};
}

}  // namespace yoke
