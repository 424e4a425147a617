#pragma once

#include <span>
#include <vector>

#include "yoke/core/report.hpp"
#include "yoke/methods/solver.hpp"

namespace yoke {

/// One level of a hierarchy. The last has no transfers, and its smoother is the coarse solver.
template <class T>
struct Level {
  SolverPtr<T> smoother;
  MatrixOperatorPtr<T> restriction;
  MatrixOperatorPtr<T> prolongation;
  /// Whether the next level is agglomerated onto other parts than those of the transfers.
  bool redistributes = false;
  /// A factor on the coarse-grid correction. After a refresh, it makes up for older coarse levels.
  double weight = 1;

  void restrict_to(const Vector<T>& fine, Vector<T>& coarse);
  /// fine = base + weight * P coarse
  void prolong(const Vector<T>& coarse, Scaled<T> base, Vector<T>& fine);

 private:
  Vector<T>& unmoved_like(const Vector<T>& fine);

  Vector<T> unmoved_;  // A coarse vector in the parts of the transfers.
};

struct CycleShape {
  Cycle kind = Cycle::v;
  int pre = 1;   // Smoothing steps before the coarse-grid correction.
  int post = 1;  // And after it.
  /// Whether to time each operation of a level by itself, which takes more waits for the device.
  bool times_operations = false;
};

using LevelReports = std::shared_ptr<std::vector<LevelReport>>;

/// A solver that runs one cycle over `levels`, which must outlive it. Each cycle adds to the
/// `solve_seconds` of `reports`, which has one for each level, or is null.
template <class T>
SolverPtr<T> make_cycle(std::span<Level<T>> levels, CycleShape shape, MatrixOperatorPtr<T> finest,
                        LevelReports reports);

}  // namespace yoke
