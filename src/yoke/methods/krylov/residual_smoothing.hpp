#pragma once

#include "yoke/parts/vector_algebra.hpp"

namespace yoke {

/// Minimal residual smoothing: Zhou and Walker, "Residual smoothing techniques for iterative
/// methods". On a singular matrix, CG's own residual stays many times above the part of b that no x
/// can match, while the smoothed one falls to it.
template <class T>
class ResidualSmoothing {
 public:
  explicit ResidualSmoothing(const LayoutPtr& rows) : change_dots_(rows), residual_dots_(rows) {}

  /// Begins at x = 0, whose residual is r.
  void start(const Vector<T>& r) {
    fill(scratch(unsmoothed_, r.layout()), 0);
    combine(scratch(residual_, r.layout()), {r});
  }

  /// The iterate that the method updates in place of x.
  Vector<T>& unsmoothed() { return unsmoothed_; }

  /// Moves x towards the unsmoothed iterate, whose residual is r, as far as gives the least
  /// residual. Returns the square of that residual's norm, and overwrites `change`.
  const Scalar& update(const Vector<T>& r, Vector<T>& x, Vector<T>& change) {
    combine(change, {r, -1 * residual_}, change_dots_, &residual_);
    const Coefficient eta = -change_dots_.cross / change_dots_.square;
    combine(residual_, {residual_, eta * change}, residual_dots_);
    combine(x, {x, -eta * x, eta * unsmoothed_});
    return residual_dots_.square;
  }

 private:
  Vector<T> unsmoothed_;
  Vector<T> residual_;  // That of x.
  Dots change_dots_;
  Dots residual_dots_;
};

}  // namespace yoke
