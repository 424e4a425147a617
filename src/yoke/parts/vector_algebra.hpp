#pragma once

#include <initializer_list>
#include <type_traits>

#include "yoke/parts/scalar.hpp"
#include "yoke/parts/vector.hpp"
#include "yoke/parts/vector_kernels.hpp"

namespace yoke {

/// A vector times a coefficient.
template <class T>
struct Term {
  Term(const Vector<T>& x) : coefficient(1), vector(&x) {}
  Term(Coefficient factor, const Vector<T>& x) : coefficient(std::move(factor)), vector(&x) {}
  Coefficient coefficient;
  const Vector<T>* vector;
};

template <class T>
Term<T> operator*(const Coefficient& coefficient, const Vector<T>& x) {
  return {coefficient, x};
}

template <class T>
using Terms = std::initializer_list<Term<std::type_identity_t<T>>>;

/// out = the sum of one to three terms, which may hold `out`. With `dots`, it also takes the inner
/// products of `out` with `other` and with itself.
template <class T>
void combine(Vector<T>& out, Terms<T> terms, const Dots& dots = {},
             const std::type_identity_t<Vector<T>>* other = nullptr);

/// x.other and x.x, left on the device.
template <class T>
void dot(const Vector<T>& x, const Vector<T>& other, const Dots& dots);

template <class T>
double dot_to_host(const Vector<T>& x, const Vector<T>& other);

/// The 2-norm of x, or of weights * x, safe from overflow and underflow.
template <class T>
double norm(const Vector<T>& x, const Vector<T>& weights = {});

template <class T>
double largest_size(const Vector<T>& x);

template <class T>
void fill(Vector<T>& x, std::type_identity_t<T> value) {
  for_each_row(*x.layout(), [&](int p) { return Fill<T>{x[p], value}; });
}

/// Values in [-1, 1) that depend on the global row alone.
template <class T>
void fill_with_noise(Vector<T>& x) {
  for_each_row(*x.layout(), [&](int p) { return FillWithNoise<T>{x[p], x.layout()->first(p)}; });
}

template <class T>
bool is_batch(const Vector<T>& x, const Layout& rows) {
  return x.layout()->total() != rows.total();
}

/// out = factor * D x. `blocks` holds the square blocks of D by rows, or is empty for the identity.
/// x may be a batch of vectors that have the layout `rows`.
template <class In, class Out, class Weight>
void apply_diagonal(const Vector<Weight>& blocks, double factor, const Vector<In>& x,
                    Vector<Out>& out, const Layout& rows) {
  const auto size = static_cast<int>(blocks.empty() ? 1 : blocks.layout()->total() / rows.total());
  const auto kernel = [&](int p) {
    return ApplyDiagonal<In, Out, Weight>{blocks[p], size, factor, x[p], out[p]};
  };
  if (!is_batch(x, rows)) return for_each_row(rows, kernel);
  for_each_row(rows, [&](int p) { return ApplyDiagonalToBatch<In, Out, Weight>{kernel(p)}; });
}

template <class In, class Out, class Weight>
void apply_diagonal(const Vector<Weight>& blocks, double factor, const Vector<In>& x,
                    Vector<Out>& out) {
  apply_diagonal(blocks, factor, x, out, *x.layout());
}

/// Allocates a work vector at its first use, and when a batch follows one column or the reverse.
template <class T>
Vector<T>& scratch(Vector<T>& x, const LayoutPtr& layout) {
  if (!x.empty() && x.layout()->total() != layout->total()) x = {};
  if (x.empty()) x = Vector<T>(layout);
  return x;
}

}  // namespace yoke
