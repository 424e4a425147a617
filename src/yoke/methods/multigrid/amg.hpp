#pragma once

#include <functional>
#include <vector>

#include "yoke/methods/multigrid/cycle.hpp"
#include "yoke/methods/multigrid/geometry.hpp"
#include "yoke/placement/level_placer.hpp"

namespace yoke {

/// How a hierarchy stores its matrices. With `half`, all else is in single precision.
enum class Storage { half, single, full };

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
  /// At most `largest_block`. None stands for a constant in each of a node's unknowns.
  const std::vector<Vector<double>>* modes = nullptr;
  /// If given, its spaces are the first coarse levels. With `coarse` too, they are the only ones.
  const Geometry* geometry = nullptr;
  Storage storage = Storage::full;
  Format format = Format::automatic;
  CycleShape cycle;
  LevelPlacer placer;
  bool refreshes = false;  // Whether to keep what `refresh` needs.
  SolverFactory smoother;  // Empty for Chebyshev polynomials.
  SolverFactory coarse;    // Empty for a dense inverse.
};

/// Multigrid with Galerkin products, set up on the system's devices. Fills `levels`, if given.
/// The matrix may be in blocks of the options' size. Throws MethodError if the diagonal does not
/// allow it.
template <class T>
SolverPtr<T> make_amg(const System<T>& system, const AmgOptions& options,
                      const LevelReports& levels = nullptr);

}  // namespace yoke
