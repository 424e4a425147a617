#include "yoke/methods/multigrid/equilibration.hpp"

#include <limits>

#include "yoke/methods/multigrid/equilibration_kernels.hpp"

namespace yoke {

template <class T>
Equilibration equilibrate(const Matrix<T>& a, bool symmetric, double sign) {
  const LayoutPtr blocks = a.rows()->widened(a.block_values());
  Equilibration e{Vector<double>(blocks), symmetric ? Vector<double>(blocks) : Vector<double>(),
                  Vector<double>(blocks)};
  const auto count_singular = [&](const auto& make, int lanes) {
    e.singular_rows = static_cast<GlobalIndex>(total_over_rows(*a.rows(), make, lanes)[0]);
  };
  if (a.block_rows() > 1 && symmetric) {
    const double tolerance = 8 * std::numeric_limits<T>::epsilon();
    count_singular(
        [&](int p) {
          return EquilibrateSymmetricBlocks<T>{a[p],      sign,       tolerance,
                                               e.left[p], e.right[p], e.inverse[p]};
        },
        8);
  } else if (a.block_rows() > 1) {
    count_singular(
        [&](int p) {
          return EquilibrateBlockRows<T>{a[p], e.left[p], e.inverse[p]};
        },
        32);
  } else if (symmetric) {
    Vector<double> roots(a.rows());
    count_singular([&](int p) { return InverseRootOfDiagonal<T>{a[p], sign, roots[p]}; }, 1);
    a.columns()->update(roots);
    for_each_row(
        *a.rows(),
        [&](int p) {
          return EquilibrateSymmetric<T>{a[p], roots[p], sign, e.left[p], e.right[p], e.inverse[p]};
        },
        a.lanes());
  } else {
    count_singular(
        [&](int p) {
          return EquilibrateRows<T>{a[p], e.left[p], e.inverse[p]};
        },
        a.lanes());
  }
  return e;
}

Rescaling rescaling_to(const Vector<double>& old_left, const Equilibration& scales, int block_size,
                       double sign) {
  Rescaling change{Vector<double>(old_left.layout()), Vector<double>(old_left.layout())};
  for_each_row(*old_left.layout(), [&](int p) {
    return MultiplyByTransposes{block_size,        sign,           old_left[p],
                                scales.inverse[p], change.rows[p], change.transposed[p]};
  });
  return change;
}

template Equilibration equilibrate(const Matrix<float>&, bool, double);
template Equilibration equilibrate(const Matrix<double>&, bool, double);

}  // namespace yoke
