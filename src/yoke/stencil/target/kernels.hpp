#pragma once

#include "yoke/stencil/printed/stencil.hpp"

// What each kernel does at one point, on any target. A kernel is made from its step and its fields.
namespace yoke::stencil {

/// The operator on one level, in the precision of the cycle.
struct Level : Stencil<Real> {
  STENCIL_KERNEL Level(const Step& step, const Real* data) : Stencil<Real>(step.grid, data) {}

  [[nodiscard]] STENCIL_KERNEL Real defect(Point p, const Real* u, const Real* f) const {
    return f[index_of(grid, p)] - apply(p, Around<Real>{grid, u, p});
  }

  /// One step of Newton's method for the point's own equation, which solves a linear one.
  [[nodiscard]] STENCIL_KERNEL Real change(Point p, const Real* u, const Real* f) const {
    return defect(p, u, f) * inverse_centre(p, Around<Real>{grid, u, p});
  }
};

/// Relaxes from zero, which reads no neighbour: the first colour by `weight`, the others by `keep`.
struct Start {
  const Step& step;
  Real* u;
  const Real* f;
  const Real* data;
  Level level{step, data};
  Real omega = static_cast<Real>(step.weight);
  Real others = static_cast<Real>(step.keep);

  STENCIL_KERNEL void operator()(Point p) const {
    const int at = index_of(level.grid, p);

    const Real centre = level.inverse_centre(p, Around<Real>{level.grid, u, p});
    u[at] = (others + Real(p.colour == 0) * (omega - others)) * centre * f[at];
  }
};

/// Gauss-Seidel on one colour, over-relaxed by `weight`.
struct Smooth {
  const Step& step;
  Real* u;
  const Real* f;
  const Real* data;
  Level level{step, data};
  Real omega = static_cast<Real>(step.weight);

  STENCIL_KERNEL void operator()(Point p) const {
    u[index_of(level.grid, p)] += omega * level.change(p, u, f);
  }
};

/// What a Jacobi sweep would add to u.
struct Jacobi {
  const Step& step;
  Real* change;
  const Real* u;
  const Real* f;
  const Real* data;
  Level level{step, data};

  STENCIL_KERNEL void operator()(Point p) const {
    change[index_of(level.grid, p)] = level.change(p, u, f);
  }
};

/// r = f - `weight` A(u). r may be f.
struct Residual {
  const Step& step;
  Real* r;
  const Real* u;
  const Real* f;
  const Real* data;
  Level level{step, data};
  Real sign = static_cast<Real>(step.weight);

  STENCIL_KERNEL void operator()(Point p) const {
    const int at = index_of(level.grid, p);
    r[at] = f[at] - sign * level.apply(p, Around<Real>{level.grid, u, p});
  }
};

/// The coarse point's own corner on the fine grid, `other`.
STENCIL_KERNEL int fine_index(const Step& step, Point p, int di, int dj, int dk) {
  return index_of(step.other, 2 * p.lane + di, 2 * p.j + dj, 2 * p.k + dk) + 2 * p.m;
}

/// Full weighting, where every axis is halved.
struct RestrictHalved {
  const Step& step;
  Real* coarse;
  const Real* fine;

  template <int Axis>
  [[nodiscard]] STENCIL_KERNEL Real mean(Point p, int di, int dj, int dk) const {
    if constexpr (Axis == axes) {
      return fine[fine_index(step, p, di, dj, dk)];
    } else {
      constexpr int i = Axis == 0, j = Axis == 1, k = Axis == 2;
      return Real(0.5) * mean<Axis + 1>(p, di, dj, dk) +
             Real(0.25) * (mean<Axis + 1>(p, di - i, dj - j, dk - k) +
                           mean<Axis + 1>(p, di + i, dj + j, dk + k));
    }
  }

  STENCIL_KERNEL void operator()(Point p) const {
    coarse[index_of(step.grid, p)] = mean<0>(p, 0, 0, 0);
  }
};

/// Linear interpolation, where every axis is halved. A coarse point adds to the fine points of the
/// cell that starts at it.
struct ProlongHalved {
  const Step& step;
  Real* fine;
  const Real* coarse;

  STENCIL_KERNEL void operator()(Point p) const {
    constexpr int corners = 1 << axes;
    Real value[corners];
    STENCIL_UNROLL
    for (int n = 0; n < corners; ++n) {
      value[n] = coarse[index_of(step.grid, p, n & 1, n >> 1 & 1, n >> 2)];
    }
    STENCIL_UNROLL
    for (int n = 0; n < axes * corners; ++n) {
      const int bit = 1 << n / corners, corner = n % corners;
      if ((corner & bit) != 0) value[corner] = Real(0.5) * (value[corner] + value[corner - bit]);
    }
    // All loads come before the first store, so that a GPU has them under way together.
    STENCIL_UNROLL
    for (int n = 0; n < corners; ++n) {
      value[n] += fine[fine_index(step, p, n & 1, n >> 1 & 1, n >> 2)];
    }
    STENCIL_UNROLL
    for (int n = 0; n < corners; ++n) {
      fine[fine_index(step, p, n & 1, n >> 1 & 1, n >> 2)] = value[n];
    }
  }
};

/// Where the corners of a step's grid lie among those of its other grid, along one axis.
struct Ruler {
  double ratio;

  STENCIL_KERNEL Ruler(const Step& step, int axis)
      : ratio(axis < axes ? static_cast<double>(step.other.cells[axis]) / step.grid.cells[axis]
                          : 1) {}
};

/// The transpose of `Interpolate`, from a grid with up to twice the cells along each axis.
/// With `option` the weights add up to exactly one, as a coefficient needs.
struct RestrictAny {
  const Step& step;
  Real* coarse;
  const Real* fine;
  Ruler x{step, 0}, y{step, 1}, z{step, 2};

  /// The four fine corners that a coarse one's hat may cover. Those beyond it repeat the last.
  struct Hat {
    int corner[4];
    Real weight[4];

    STENCIL_KERNEL Hat(Ruler ruler, int coarse_corner) {
      const double centre = coarse_corner * ruler.ratio;
      const int first = static_cast<int>(centre - ruler.ratio + 2) - 1;
      const Real slope = static_cast<Real>(1 / ruler.ratio);
      STENCIL_UNROLL
      for (int n = 0; n < 4; ++n) {
        const Real height = 1 - size_of(static_cast<Real>(first + n - centre)) * slope;
        const bool is_covered = height > Real(1e-6);
        corner[n] = is_covered ? first + n : static_cast<int>(centre);
        weight[n] = is_covered ? height * slope : 0;
      }
    }

    [[nodiscard]] STENCIL_KERNEL Real total() const {
      return weight[0] + weight[1] + weight[2] + weight[3];
    }
  };

  STENCIL_KERNEL void operator()(Point p) const {
    const Hat along(x, p.i()), across(y, p.j), up(z, p.k);
    Real sum = 0;
    for (int c = 0; c < (axes > 2 ? 4 : 1); ++c) {
      for (int b = 0; b < (axes > 1 ? 4 : 1); ++b) {
        const Real weight = up.weight[c] * across.weight[b];
        if (weight == 0) continue;
        Real row = 0;
        STENCIL_UNROLL
        for (int a = 0; a < 4; ++a) {
          row += along.weight[a] *
                 fine[index_of(step.other, along.corner[a], across.corner[b], up.corner[c])];
        }
        sum += weight * row;
      }
    }
    if (step.option != 0) sum /= along.total() * across.total() * up.total();
    coarse[index_of(step.grid, p)] = sum;
  }
};

/// to = `keep` to + the linear interpolant of `from`, which may have any grid.
struct Interpolate {
  const Step& step;
  Real* to;
  const Real* from;
  Ruler x{step, 0}, y{step, 1}, z{step, 2};

  template <int Axis>
  [[nodiscard]] STENCIL_KERNEL Real blend(const Real* share, int i, int j, int k) const {
    if constexpr (Axis == axes) {
      return from[index_of(step.other, i, j, k)];
    } else {
      const Real low = blend<Axis + 1>(share, i, j, k);
      const Real high = blend<Axis + 1>(share, i + (Axis == 0), j + (Axis == 1), k + (Axis == 2));
      return low + share[Axis] * (high - low);
    }
  }

  STENCIL_KERNEL void operator()(Point p) const {
    const double a = p.i() * x.ratio, b = p.j * y.ratio, c = p.k * z.ratio;
    const int i = static_cast<int>(a), j = static_cast<int>(b), k = static_cast<int>(c);
    const Real share[] = {static_cast<Real>(a - i), static_cast<Real>(b - j),
                          static_cast<Real>(c - k)};
    const int at = index_of(step.grid, p);
    to[at] = (step.keep != 0 ? to[at] : Real(0)) + blend<0>(share, i, j, k);
  }
};

/// to = `keep` to + `weight` from.
struct Combine {
  const Step& step;
  Real* to;
  const Real* from;
  Real keep = static_cast<Real>(step.keep);
  Real weight = static_cast<Real>(step.weight);

  STENCIL_KERNEL void operator()(Point p) const {
    const int at = index_of(step.grid, p);
    to[at] = keep * to[at] + weight * from[at];
  }
};

/// Sets the ghost at `p` of `ghost_layers`. A field is odd about a `value` side, unless it
/// `is_even`, and even about a `derivative` side but for the `rises`, which may be null.
template <class T>
STENCIL_KERNEL void set_ghost(const Grid& grid, int axis, Point p, T* u, const T* rises,
                              bool is_even) {
  const int a = p.i() - grid.ghosts[axis == 0 ? 1 : 0];
  const int b = p.j - grid.ghosts[axis == 2 ? 1 : 2];
  const auto at = [&](int n) -> T& {
    return u[index_of(grid, axis == 0 ? n : a, axis == 0 ? a : (axis == 1 ? n : b),
                      axis == 2 ? n : b)];
  };
  const int end = p.k % 2;
  const int layer = p.k / 2 + 1;
  const int edge = end == 0 ? 0 : grid.last(axis);
  const int out = end == 0 ? -layer : layer;
  const Side side = grid.sides[axis][end];
  if (side == Side::periodic) {
    at(edge + out) = at(edge + out + (end == 0 ? grid.cells[axis] : -grid.cells[axis]));
  } else if (side == Side::value && !is_even) {
    at(edge + out) = 2 * at(edge) - at(edge - out);
  } else {
    const Box face = grid.ghost_layers(axis);
    const int place = (end * face.count(1) + p.j) * face.count(0) + p.i();
    at(edge + out) = at(edge - out) + (rises != nullptr ? layer * rises[place] : T(0));
  }
}

/// Along the axis `option`. `weight` says whether there are rises, and `keep` whether u is even.
template <class T>
struct FillGhosts {
  const Step& step;
  T* u;
  const T* rises;

  STENCIL_KERNEL void operator()(Point p) const {
    set_ghost(step.grid, step.option, p, u, step.weight != 0 ? rises : nullptr, step.keep != 0);
  }
};

/// Stores the coefficients that are too costly to work out in every sweep.
template <class T>
struct Tabulate {
  const Step& step;
  T* data;
  Stencil<T> stencil{step.grid, data};

  STENCIL_KERNEL void operator()(Point p) const {
    T* const here = data + room_for(constant_count) + index_of(step.grid, p);
    stencil.tabulate(p, [&](int plane, double value) {
      here[static_cast<long long>(plane) * step.grid.size] = static_cast<T>(value);
    });
  }
};

/// One over the largest entry of a row, or one where all rows are alike.
template <class Values>
STENCIL_KERNEL double row_scale(const Stencil<double>& stencil, Point p, const Values& u) {
  if constexpr (is_uniform) return 1;
  double largest = 0;
  stencil.row(p, u, [&](int, int, int, double entry) {
    largest = size_of(entry) > largest ? size_of(entry) : largest;
  });
  return 1 / (largest > 0 ? largest : 1);
}

/// The outer iteration, in double and in one pass: next = u + `weight` e - `shift`, its residual
/// times `keep` for the next cycle, and the norms of that. A nonlinear cycle has changed u itself.
/// `weight` is a power of two, so a neighbour's sum has the very bits that are stored for it.
struct Advance {
  const Step& step;
  double* next;
  Real* r;
  const double* u;
  const Real* e;
  const double* f;
  const double* data;
  Stencil<double> stencil{step.grid, data};

  STENCIL_KERNEL Sums operator()(Point p) const {
    const auto sum = [&](int di, int dj, int dk) {
      const int at = index_of(step.grid, p, di, dj, dk);
      return is_linear ? u[at] + step.weight * e[at] - step.shift : u[at];
    };
    const int at = index_of(step.grid, p);
    const double value = sum(0, 0, 0);
    const double residual = step.keep * (f[at] - stencil.apply(p, sum));
    const double scaled = residual * row_scale(stencil, p, sum);
    next[at] = value;
    if constexpr (is_linear) r[at] = static_cast<Real>(residual);
    return {square(residual), square(scaled), value};
  }
};

/// The norms of what rounding cannot explain of the residual, times `keep`. Rounding leaves the
/// share `weight` of a row's terms.
struct Excess {
  const Step& step;
  const double* u;
  const double* f;
  const double* data;
  Stencil<double> stencil{step.grid, data};

  STENCIL_KERNEL Sums operator()(Point p) const {
    const Around<double> values{step.grid, u, p};
    const double source = f[index_of(step.grid, p)];
    double terms = size_of(source);
    stencil.row(p, values, [&](int di, int dj, int dk, double entry) {
      terms += size_of(entry * values(di, dj, dk));
    });
    const double beyond = size_of(source - stencil.apply(p, values)) - step.weight * terms;
    const double excess = step.keep * greatest(beyond, 0.0);
    return {square(excess), square(excess * row_scale(stencil, p, values)), 0};
  }
};

/// Leaves a group's sums, which its threads have in parts, for `AddGroups`.
template <class Team>
STENCIL_KERNEL void leave_sums(const Team& team, Sums own, int group, int groups, Sums* sums) {
  own = {team.sum(own.plain), team.sum(own.scaled), team.sum(own.values)};
  if (team.rank() == 0) sums[1 + group] = own;
  if (team.rank() == 0 && group == 0) sums[0].plain = groups;
}

/// In a fixed order, so that results repeat.
template <class Team>
struct AddGroups {
  const Team& team;
  const Step& step;
  Sums* sums;

  STENCIL_KERNEL void operator()() const {
    Sums own{};
    const auto groups = static_cast<int>(sums[0].plain);
    for (int group = team.rank(); group < groups; group += team.size()) own += sums[1 + group];
    own = {team.sum(own.plain), team.sum(own.scaled), team.sum(own.values)};
    if (team.rank() == 0) sums[0] = own;
  }
};

}  // namespace yoke::stencil
