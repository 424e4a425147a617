#pragma once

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
  /// Whether the next level has other parts than those that the transfers work in.
  bool moves = false;
  /// Of the coarse correction. It makes up for coarse levels that are older than this one.
  double weight = 1;

  void restrict_to(const Vector<T>& fine, Vector<T>& coarse);
  /// fine = base + the weighted and prolonged correction
  void prolong(const Vector<T>& coarse, Scaled<T> base, Vector<T>& fine);

 private:
  Vector<T>& unmoved_like(const Vector<T>& fine);

  Vector<T> unmoved_;
};

template <class T>
using Hierarchy = std::vector<Level<T>>;

struct CycleShape {
  Cycle kind = Cycle::v;
  int pre = 1;
  int post = 1;
  bool times_operations = false;  // And not only levels. It takes more waits.
};

using LevelReports = std::shared_ptr<std::vector<LevelReport>>;

/// Each cycle adds to the `solve_seconds` of `reports`, which has one for each level, or is null.
/// `hierarchy` must outlive the result.
template <class T>
SolverPtr<T> make_cycle(Hierarchy<T>& hierarchy, CycleShape shape, MatrixOperatorPtr<T> finest,
                        LevelReports reports);

}  // namespace yoke
