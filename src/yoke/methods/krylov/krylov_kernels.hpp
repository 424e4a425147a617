#pragma once

#include "yoke/methods/krylov/monitor.hpp"

namespace yoke {

template <class T>
struct CopyIf {
  const int* condition;
  const T* from;
  T* to;
  YOKE_KERNEL void operator()(Index i) const {
    if (*condition != 0) to[i] = from[i];
  }
};

/// The inner products of several basis vectors with w, each followed by that with `newest`.
template <class T>
struct ProjectOnBasis {
  static constexpr int count = 4;
  const T* w;
  const T* newest;
  const T* basis[count] = {};

  YOKE_KERNEL Totals<2 * count> operator()(Index i) const {
    const double partners[2] = {w[i], newest[i]};
    Totals<2 * count> products;
    YOKE_UNROLL
    for (int k = 0; k < 2 * count; ++k) products.value[k] = basis[k / 2][i] * partners[k % 2];
    return products;
  }
};

// The rest are the scalar steps of the methods. Each runs as one item on every part.

struct StartMonitor {
  MonitorState* state;
  Limits limits;
  const double* first_square;
  const Layout* rows;
  const MonitorState* outer;

  YOKE_KERNEL void operator()(Index /*item*/) const {
    *state = {};
    if (outer != nullptr && outer->done != 0) {
      state->done = 1;
      return;
    }
    state->first = state->at_last_gain = std::sqrt(*first_square);
    state->target = larger(limits.absolute, limits.reduction * state->first);
    state->done = state->first == 0 ? 1 : 0;
    state->rows = rows;
    // On other rows, some parts might see no outer method, and stop at another iteration.
    if (limits.is_inner && outer != nullptr && outer->rows == rows) {
      state->enough = smaller(1.0, outer->target / outer->last()) * state->first;
      state->target = larger(state->target, 0.1 * state->enough);
    }
  }
};

struct RecordIteration {
  MonitorState* state;
  Limits limits;
  const double* residual_square;
  const double* divisor;
  Divisor need;
  const double* rough_square;
  const double* rz;

  YOKE_KERNEL void operator()(Index /*item*/) const {
    MonitorState& s = *state;
    const double residual = std::sqrt(*residual_square);
    const double used = divisor != nullptr ? *divisor : 1;
    const double step = rz != nullptr ? std::fabs(*rz) / std::sqrt(std::fabs(used)) : 0;
    s.recent_gauges[s.iterations % MonitorState::kept] = rz != nullptr ? step : residual;
    s.recent[s.iterations++ % MonitorState::kept] = residual;
    if (residual < 0.5 * s.at_last_gain) {
      s.at_last_gain = residual;
      s.last_gain = s.iterations;
    }
    if (s.iterations == 1) s.step_at_last_gain = step;
    if (step < 0.5 * s.step_at_last_gain) {
      s.step_at_last_gain = step;
      s.last_gain = s.iterations;
    }
    if (s.iterations == 1) s.first_divisor = used;
    const bool is_spent = limits.is_guarded && track_best(residual);

    // Much further, and the squares of the method would underflow.
    if (residual <= 1e-100 * s.first ||
        (residual <= s.target && s.iterations >= limits.min_iterations)) {
      s.prefers_best = 0;
      stop(Reason::tolerance);
    } else if (!(residual < 1e30 * s.first)) {
      stop(Reason::divergence);
    } else if (need == Divisor::of_one_sign && !(used / s.first_divisor > 0)) {
      stop(Reason::indefinite);
    } else if (used == 0) {
      stop(Reason::breakdown);
    } else if (s.iterations >= limits.max_iterations) {
      stop(Reason::max_iterations);
    } else if (s.iterations - s.last_gain > limits.stall_window ||
               (is_spent && s.iterations >= limits.min_iterations)) {
      stop(Reason::stagnation);
    }
  }

  /// Returns whether to go on is of no use.
  [[nodiscard]] YOKE_KERNEL bool track_best(double residual) const {
    MonitorState& s = *state;
    // Smaller gains are not worth a copy, and may come with a huge step along the null space.
    s.is_at_best = s.iterations == 1 || residual < 0.95 * s.best ? 1 : 0;
    if (s.is_at_best != 0) {
      s.best = residual;
      s.best_iteration = s.iterations;
    }
    // With jumps in the coefficients, a method may make a slow start, or its residual rise at
    // first.
    const bool has_gained = s.best < 0.5 * s.first;
    const double rough = rough_square != nullptr ? std::sqrt(*rough_square) : residual;
    const bool has_grown = !(rough < (has_gained ? 1e2 : 1e4) * s.best);
    s.prefers_best = s.is_at_best == 0 && (has_gained || has_grown) ? 1 : 0;
    return has_grown || (s.best <= s.enough && s.iterations - s.best_iteration > 20);
  }

  YOKE_KERNEL void stop(Reason reason) const {
    state->reason = reason;
    state->done = 1;
  }
};

/// CG's step along p, unless only the step to the least residual reaches the target. An inner solve
/// on a singular matrix may go far along the null space, which spoils the former but not the
/// latter.
struct ChooseStep {
  const MonitorState* state;
  const double* rz;
  const double* pq;
  const double* qq;
  const double* rq;
  double* step;

  YOKE_KERNEL void operator()(Index /*item*/) const {
    const double usual = *pq != 0 ? *rz / *pq : 0;
    const double least = *qq != 0 ? *rq / *qq : 0;
    const double room = state->target * state->target - state->last() * state->last() + least * *rq;
    *step = state->target > 0 && room > 0 && (usual - least) * (usual - least) * *qq > room ? least
                                                                                            : usual;
  }
};

/// BiCGStab's next residual is s - omega t. Each argument is a pair of `Dots`: of s with the shadow
/// residual, of t with s, and of t with the shadow, which becomes that of the next residual.
struct ForeseeRho {
  const double* s;
  const double* ts;
  double* rho;

  YOKE_KERNEL void operator()(Index /*item*/) const {
    const double omega = ts[1] != 0 ? ts[0] / ts[1] : 0;
    rho[0] = s[0] - omega * rho[0];
    // The difference cannot show more digits than that.
    rho[1] = larger(s[1] - omega * ts[0], 1e-14 * s[1]);
  }
};

/// Where GMRES keeps its least-squares problem, for `size` steps between restarts.
struct GmresPlaces {
  int size;
  static constexpr int norm = 0;
  static constexpr int residual_square = 1;
  static constexpr int pivot = 2;
  static constexpr int new_dots = 3;  // Of the next basis vector, before it is normalised.
  [[nodiscard]] YOKE_KERNEL int dots(int j) const { return 5 + 2 * j; }
  [[nodiscard]] YOKE_KERNEL int rhs(int j) const {
    return dots(size + ProjectOnBasis<double>::count) + j;
  }
  [[nodiscard]] YOKE_KERNEL int cosine(int j) const { return rhs(size + 1) + j; }
  [[nodiscard]] YOKE_KERNEL int sine(int j) const { return cosine(size) + j; }
  [[nodiscard]] YOKE_KERNEL int triangle(int row, int column) const {
    return sine(size) + column * (column + 1) / 2 + row;
  }
  /// The inner product of two basis vectors, which is zero but for rounding.
  [[nodiscard]] YOKE_KERNEL int overlap(int earlier, int later) const {
    return triangle(0, size) + later * (later - 1) / 2 + earlier;
  }
  [[nodiscard]] YOKE_KERNEL int count() const { return overlap(0, size); }
};

/// Turns the projections of w on the basis into those that modified Gram-Schmidt would find.
struct CorrectProjections {
  double* s;
  GmresPlaces at;
  int step;

  YOKE_KERNEL void operator()(Index /*item*/, Lanes lanes) const {
    for (int j = lanes.index; j < step; j += lanes.count)
      s[at.overlap(j, step)] = s[at.dots(j) + 1];
    for (int j = 1; j <= step; ++j) {
      lanes.meet();
      double taken = 0;
      for (int i = lanes.index; i < j; i += lanes.count)
        taken += s[at.overlap(i, j)] * s[at.dots(i)];
      taken = lanes.sum(taken);
      if (lanes.first()) s[at.dots(j)] -= taken;
    }
  }
};

/// Rotates column `step` of the Hessenberg matrix into the triangle. Step -1 starts a cycle.
struct RotateColumn {
  double* s;
  GmresPlaces at;
  int step;

  YOKE_KERNEL void operator()(Index /*item*/) const {
    const double below = s[GmresPlaces::norm] = std::sqrt(s[GmresPlaces::new_dots + 1]);
    if (step < 0) {
      s[at.rhs(0)] = below;
      return;
    }
    double carried = s[at.dots(0)];
    for (int j = 0; j < step; ++j) {
      const double next = s[at.dots(j + 1)];
      s[at.triangle(j, step)] = s[at.cosine(j)] * carried + s[at.sine(j)] * next;
      carried = s[at.cosine(j)] * next - s[at.sine(j)] * carried;
    }
    const double pivot = s[GmresPlaces::pivot] = s[at.triangle(step, step)] =
        std::hypot(carried, below);
    s[at.cosine(step)] = pivot != 0 ? carried / pivot : 0;
    s[at.sine(step)] = pivot != 0 ? below / pivot : 1;
    s[at.rhs(step + 1)] = -s[at.sine(step)] * s[at.rhs(step)];
    s[at.rhs(step)] *= s[at.cosine(step)];
    s[GmresPlaces::residual_square] = s[at.rhs(step + 1)] * s[at.rhs(step + 1)];
  }
};

/// Leaves the weights of the first `steps` directions in place of the right-hand side.
struct SolveTriangle {
  double* s;
  GmresPlaces at;
  int steps;

  YOKE_KERNEL void operator()(Index /*item*/) const {
    for (int j = steps - 1; j >= 0; --j) {
      const double pivot = s[at.triangle(j, j)];
      const double weight = s[at.rhs(j)] = pivot != 0 ? s[at.rhs(j)] / pivot : 0;
      for (int i = 0; i < j; ++i) s[at.rhs(i)] -= weight * s[at.triangle(i, j)];
    }
  }
};

/// The names are those of Paige and Saunders.
struct MinresScalars {
  double sign, beta, old_beta, cs, sn, delta_bar, epsilon, old_epsilon, delta, gamma, phi, phi_bar;
};

struct MinresStep {
  MinresScalars* scalars;
  const double* alpha;  // Null to start.
  const double* beta_square;

  YOKE_KERNEL void operator()(Index /*item*/) const {
    MinresScalars& s = *scalars;
    const double beta = std::sqrt(std::fabs(*beta_square));
    if (alpha == nullptr) {
      s = {};
      s.sign = *beta_square < 0 ? -1 : 1;
      s.beta = s.phi_bar = beta;
      s.cs = -1;
      return;
    }
    s.old_beta = s.beta;
    s.beta = beta;
    s.old_epsilon = s.epsilon;
    s.delta = s.cs * s.delta_bar + s.sn * *alpha;
    const double gamma_bar = s.sn * s.delta_bar - s.cs * *alpha;
    s.epsilon = s.sn * beta;
    s.delta_bar = -s.cs * beta;
    s.gamma = std::hypot(gamma_bar, beta);
    s.cs = s.gamma != 0 ? gamma_bar / s.gamma : 0;
    s.sn = s.gamma != 0 ? beta / s.gamma : 1;
    s.phi = s.cs * s.phi_bar;
    s.phi_bar *= s.sn;
  }
};

}  // namespace yoke
