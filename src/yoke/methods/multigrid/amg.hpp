#pragma once

#include <functional>
#include <vector>

#include "yoke/methods/multigrid/cycle.hpp"
#include "yoke/methods/multigrid/geometry.hpp"
#include "yoke/methods/multigrid/modes.hpp"
#include "yoke/placement/level_placer.hpp"

namespace yoke {

/// The precision of a hierarchy's matrices. With `half`, only the scalar levels are stored so, and
/// vectors and Galerkin products are in single precision. With `rounded`, the whole set-up is in
/// double, and its results are rounded for a cycle in single precision.
enum class Storage { half, single, rounded, full };

/// Makes a smoother or a coarse solver, in whichever precision the hierarchy has.
struct SolverFactory {
  std::function<SolverPtr<float>(const System<float>&)> in_single;
  std::function<SolverPtr<double>(const System<double>&)> in_double;

  explicit operator bool() const { return static_cast<bool>(in_double); }
  SolverPtr<float> operator()(const System<float>& system) const { return in_single(system); }
  SolverPtr<double> operator()(const System<double>& system) const { return in_double(system); }
};

struct AmgOptions {
  int block_size = 1;
  double sign = 1;  // Of the diagonal of a symmetric matrix.
  /// The near-null space, of at most `largest_block` modes. Null stands for a constant in each of
  /// a node's unknowns. Several modes need not outlive the first set-up.
  const Modes<double>* modes = nullptr;
  /// Whether the smoothest vectors are those of bending, whose energy is of fourth order. It then
  /// pays to make better prolongators, and to smooth more on the coarse levels.
  bool bends = false;
  /// If given, its spaces are the first coarse levels. With `coarse` too, they are the only ones.
  const Geometry* geometry = nullptr;
  Storage storage = Storage::full;
  Format format = Format::automatic;
  CycleShape cycle;
  LevelPlacer placer;
  bool refreshes = false;  // Whether to keep what `refresh` needs.
  /// Whether CG may multiply by the finest level, in place of the system's matrix.
  bool lends_matrix = false;
  SolverFactory smoother;  // Empty for Chebyshev polynomials.
  SolverFactory coarse;    // Empty for a dense inverse.

  /// Whether a level's matrix serves only to damp errors. A second visit to a level, an inner solve
  /// and a user's smoother take it at its word.
  [[nodiscard]] bool is_one_pass() const { return cycle.kind == Cycle::v && !smoother && !coarse; }
  /// Whether the level after the one at `depth` is one of the geometry's spaces.
  [[nodiscard]] bool has_mesh_below(int depth) const {
    return geometry != nullptr && depth < geometry->spaces;
  }
};

/// Multigrid with Galerkin coarse matrices, set up on the system's devices. Fills `levels`, if
/// given. The matrix is scalar, or in blocks of the options' size. Throws MethodError if the
/// diagonal is singular or, for a symmetric matrix, not definite.
template <class T>
SolverPtr<T> make_amg(const System<T>& system, const AmgOptions& options,
                      const LevelReports& levels = nullptr);

}  // namespace yoke
