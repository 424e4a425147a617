#pragma once

#include "yoke/stencil/target/kernels.hpp"

namespace yoke::stencil {

/// The coarsest level, by one team: Newton's method, which takes one step if the operator is
/// linear, around CG or BiCGStab with the diagonal. That stops at the reduction `weight` or after
/// `option` iterations. With `keep`, constants are in the null space.
template <class Team>
struct CoarseSolve {
  const Team& team;
  const Step& step;
  Real* u;
  const Real* f;
  const Real* data;
  Real* work;
  const Real* rises;  // Those of the axes lie end to end. Only with `shift`.
  Level level{step, data};

  [[nodiscard]] STENCIL_KERNEL Real* vector(int number) const {
    return work + static_cast<long long>(number) * step.grid.size;
  }

  /// Adds up what `term` returns for each unknown's point and index.
  template <class Term>
  STENCIL_KERNEL double total(Term&& term) const {
    double sum = 0;
    visit_by_team(team, step.box, all_colours,
                  [&](Point p) { sum += term(p, index_of(step.grid, p)); });
    return team.sum(sum);
  }

  template <class Visit>
  STENCIL_KERNEL void each(Visit&& visit) const {
    visit_by_team(team, step.box, all_colours, [&](Point p) { visit(p, index_of(step.grid, p)); });
  }

  STENCIL_KERNEL double dot(const Real* a, const Real* b) const {
    return total([&](Point, int at) { return static_cast<double>(a[at]) * b[at]; });
  }

  STENCIL_KERNEL void fill_ghosts(Real* v, const Real* own_rises) const {
    for (int axis = 0; axis < axes; ++axis) {
      const Box layers = step.grid.ghost_layers(axis);
      if (step.grid.needs_ghosts(axis)) {
        visit_by_team(team, layers, all_colours,
                      [&](Point p) { set_ghost(step.grid, axis, p, v, own_rises, false); });
      }
      if (own_rises != nullptr) own_rises += 2 * layers.count(0) * layers.count(1);
    }
  }

  /// Removes the part that a singular operator cannot reach, by the trapezoidal rule.
  STENCIL_KERNEL void keep_reachable(Real* v) const {
    if (step.keep == 0) return;
    const Grid& grid = step.grid;
    const auto share = [&](int axis, int n) {
      if (axis >= axes) return 1.0;
      const bool is_edge = grid.sides[axis][0] != Side::periodic && n % grid.cells[axis] == 0;
      return (is_edge ? 0.5 : 1.0) / grid.cells[axis];
    };
    const auto mean = static_cast<Real>(total(
        [&](Point p, int at) { return share(0, p.i()) * share(1, p.j) * share(2, p.k) * v[at]; }));
    each([&](Point, int at) { v[at] -= mean; });
  }

  /// product = A'(u) v.
  STENCIL_KERNEL void multiply(Real* v, Real* product) const {
    fill_ghosts(v, nullptr);
    each([&](Point p, int at) {
      Real sum = 0;
      level.row(p, Around<Real>{step.grid, u, p}, [&](int di, int dj, int dk, Real entry) {
        sum += entry * v[index_of(step.grid, p, di, dj, dk)];
      });
      product[at] = sum;
    });
    keep_reachable(product);
  }

  [[nodiscard]] STENCIL_KERNEL Real inverse_centre(Point p) const {
    return level.inverse_centre(p, Around<Real>{step.grid, u, p});
  }

  static STENCIL_KERNEL bool is_usable(double quotient) { return size_of(quotient) < 1e30; }

  /// Takes a step of `length` along z, whose product is q. Returns the square of the residual.
  STENCIL_KERNEL double move(Real* x, Real* r, double length, const Real* z, const Real* q) const {
    return total([&](Point, int at) {
      x[at] += static_cast<Real>(length) * z[at];
      r[at] -= static_cast<Real>(length) * q[at];
      return square(static_cast<double>(r[at]));
    });
  }

  STENCIL_KERNEL void conjugate_gradients(Real* x, Real* r, double enough) const {
    Real *d = vector(2), *q = vector(3);
    double rho = 0;
    for (int n = 0; n < step.option; ++n) {
      const double old_rho = rho;
      rho = total(
          [&](Point p, int at) { return square(static_cast<double>(r[at])) * inverse_centre(p); });
      const auto beta = static_cast<Real>(n > 0 ? rho / old_rho : 0);
      each(
          [&](Point p, int at) { d[at] = inverse_centre(p) * r[at] + (n > 0 ? beta * d[at] : 0); });
      multiply(d, q);
      const double alpha = rho / dot(d, q);
      if (!is_usable(alpha) || move(x, r, alpha, d, q) <= enough) return;
    }
  }

  STENCIL_KERNEL void bicgstab(Real* x, Real* r, double enough) const {
    Real *d = vector(2), *q = vector(3), *shadow = vector(4), *z = vector(5), *t = vector(6);
    each([&](Point, int at) { shadow[at] = d[at] = r[at]; });
    double rho = dot(shadow, r);
    for (int n = 0; n < step.option; ++n) {
      each([&](Point p, int at) { z[at] = inverse_centre(p) * d[at]; });
      multiply(z, q);
      const double alpha = rho / dot(shadow, q);
      if (!is_usable(alpha) || move(x, r, alpha, z, q) <= enough) return;
      each([&](Point p, int at) { z[at] = inverse_centre(p) * r[at]; });
      multiply(z, t);
      const double omega = dot(t, r) / dot(t, t);
      if (!is_usable(omega) || move(x, r, omega, z, t) <= enough) return;
      const double old_rho = rho;
      rho = dot(shadow, r);
      const double beta = rho / old_rho * alpha / omega;
      if (!is_usable(beta)) return;
      each([&](Point, int at) {
        d[at] = static_cast<Real>(r[at] + beta * (d[at] - omega * q[at]));
      });
    }
  }

  /// Returns the square of its norm.
  STENCIL_KERNEL double residual(Real* r) const {
    each([&](Point p, int at) { r[at] = level.defect(p, u, f); });
    keep_reachable(r);
    return dot(r, r);
  }

  STENCIL_KERNEL void operator()() const {
    constexpr int most_newton_steps = is_linear ? 1 : 20;
    constexpr int most_halvings = 10;
    Real *x = vector(0), *r = vector(1);
    double now = residual(r);
    const double enough = square(step.weight) * now;
    for (int n = 0; n < most_newton_steps && now > enough; ++n) {
      each([&](Point, int at) { x[at] = 0; });
      if constexpr (uses_cg) {
        conjugate_gradients(x, r, enough);
      } else {
        bicgstab(x, r, enough);
      }
      const double before = now;
      // The whole step, and then back by a half, a quarter and so on, until the residual falls.
      for (int halvings = 0; halvings <= most_halvings && !(now < before); ++halvings) {
        const Real length = halvings == 0 ? 1 : Real(-1) / (1 << halvings);
        each([&](Point, int at) { u[at] += length * x[at]; });
        fill_ghosts(u, step.shift != 0 ? rises : nullptr);
        if constexpr (is_linear) return;
        now = residual(r);
      }
      if (!(now < before)) return;
    }
  }
};

}  // namespace yoke::stencil
