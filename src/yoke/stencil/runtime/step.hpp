#pragma once

// What the host tells a kernel. Device compilers read this too, so it includes nothing.

#ifdef __CUDACC__
#define STENCIL_KERNEL __host__ __device__ __forceinline__
#define STENCIL_UNROLL _Pragma("unroll")
#else
#define STENCIL_KERNEL __attribute__((always_inline)) inline
#define STENCIL_UNROLL _Pragma("GCC unroll 32")
#endif

namespace yoke::stencil {

enum class Side { value, derivative, periodic };

/// The corners from `first` to `last`, both included. None is negative.
struct Box {
  int first[3];
  int last[3];

  [[nodiscard]] STENCIL_KERNEL int count(int axis) const { return last[axis] - first[axis] + 1; }
  [[nodiscard]] STENCIL_KERNEL int size() const { return count(0) * count(1) * count(2); }
};

/// A point's colour is (i + `step_y` j + `step_z` k) modulo `count`. No point reads another of its
/// own colour.
struct Colouring {
  int count = 1;
  int step_y = 0;
  int step_z = 0;

  /// Ghosts have colours too.
  [[nodiscard]] STENCIL_KERNEL int of(int i, int j, int k) const {
    const unsigned positive = count * most_ghosts * (1 + step_y + step_z);
    return static_cast<int>((positive + i + 1U * step_y * j + 1U * step_z * k) % count);
  }

  static constexpr int most_ghosts = 16;
};

/// One level, and where its values lie. Each colour has an array of its own, so that a sweep of one
/// colour streams through memory and moves nothing that it does not need.
struct Grid {
  int cells[3];   // None along an axis that the problem lacks.
  int ghosts[3];  // Layers beyond each end.
  Side sides[3][2];
  int row, plane, part;  // Strides along y and z, and between colours.
  int origin, size;
  double lower[3], spacing[3];

  [[nodiscard]] STENCIL_KERNEL int index(int i, int j, int k, int colour, int colours) const {
    const unsigned positive = i + colours * Colouring::most_ghosts;
    const int column = static_cast<int>(positive / colours) - Colouring::most_ghosts;
    return origin + column + j * row + k * plane + colour * part;
  }

  [[nodiscard]] STENCIL_KERNEL int index(int i, int j, int k, Colouring colouring) const {
    return index(i, j, k, colouring.of(i, j, k), colouring.count);
  }

  /// The last corner that is no periodic image.
  [[nodiscard]] STENCIL_KERNEL int last(int axis) const {
    return cells[axis] - (sides[axis][1] == Side::periodic ? 1 : 0);
  }

  [[nodiscard]] STENCIL_KERNEL Box corners() const {
    return {{0, 0, 0}, {last(0), last(1), last(2)}};
  }

  [[nodiscard]] STENCIL_KERNEL Box unknowns() const {
    Box box = corners();
    for (int axis = 0; axis < 3; ++axis) {
      if (sides[axis][0] == Side::value) ++box.first[axis];
      if (sides[axis][1] == Side::value) --box.last[axis];
    }
    return box;
  }

  /// Whether a stencil reads the ghosts of a field that is given on the `value` sides.
  [[nodiscard]] STENCIL_KERNEL bool needs_ghosts(int axis) const {
    const bool is_fixed = sides[axis][0] == Side::value && sides[axis][1] == Side::value;
    return ghosts[axis] > (is_fixed ? 1 : 0);
  }

  /// The ghosts beyond both ends of an axis: along the two other axes with their own ghosts, and
  /// then by layer.
  [[nodiscard]] STENCIL_KERNEL Box ghost_layers(int axis) const {
    const int a = axis == 0 ? 1 : 0;
    const int b = axis == 2 ? 1 : 2;
    return {{0, 0, 0}, {last(a) + 2 * ghosts[a], last(b) + 2 * ghosts[b], 2 * ghosts[axis] - 1}};
  }
};

/// An array on the device.
struct Field {
  int buffer;
  long long offset;  // In bytes.
};

enum class Kernel {
  start,
  smooth,
  jacobi,
  residual,
  restrict_halved,
  restrict_any,
  prolong_halved,
  interpolate,
  combine,
  fill_ghosts,
  tabulate,
  fill_ghosts_double,
  tabulate_double,
  advance,
  excess,
  coarse_solve,
  small_levels,
  add_groups
};

inline constexpr int all_colours = -1;
inline constexpr int most_fields = 7;

/// One launch. Each kernel says what the last four numbers mean to it.
struct Step {
  Kernel kernel;
  Box box;
  int colour;
  Grid grid;
  Grid other;  // Of a transfer.
  Field fields[most_fields];
  int field_count;
  int option;
  double weight;
  double keep;
  double shift;
};

/// What a reducing kernel adds up. Its last field gets the number of groups and then each group's
/// sums, until `add_groups` puts the totals first.
struct Sums {
  double plain, scaled, values;

  STENCIL_KERNEL void operator+=(const Sums& more) {
    plain += more.plain, scaled += more.scaled, values += more.values;
  }
};

STENCIL_KERNEL bool reduces(Kernel kernel) {
  return kernel == Kernel::advance || kernel == Kernel::excess;
}

/// A level's data start with room for so many numbers, which are the same at all of its points.
STENCIL_KERNEL int room_for(int constants) { return (constants + 31) / 32 * 32; }

/// Vectors of the coarsest level's Krylov method.
inline constexpr int krylov_vectors = 7;

// In a GPU's group: of a sweep, and of a kernel that one group runs alone.
inline constexpr int block_threads = 256;
inline constexpr int team_threads = 512;

}  // namespace yoke::stencil
