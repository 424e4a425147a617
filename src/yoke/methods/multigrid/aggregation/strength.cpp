#include "yoke/methods/multigrid/aggregation/strength.hpp"

#include "yoke/methods/multigrid/aggregation/strength_kernels.hpp"

namespace yoke {

template <class T>
StrengthMatrix<T> block_strength(const Matrix<T>& a) {
  auto norms = a.template entry_buffers<T>();
  for_each_row(
      *a.rows(),
      [&](int p) {
        return BlockNorms<T>{a[p], norms[p].data()};
      },
      a.lanes(1));
  return {Matrix<T>(a.pattern(), std::move(norms))};
}

template <class T>
StrengthMatrix<T> symmetrised_strength(const StrengthMatrix<T>& a,
                                       const StrengthMatrix<T>& transposed) {
  update_ghosts(a);
  update_ghosts(transposed);
  auto mean = a.matrix.template entry_buffers<T>();
  for_each_row(
      *a.matrix.rows(),
      [&](int p) {
        return SymmetriseStrength<T>{view_of(a, p), view_of(transposed, p),
                                     a.matrix.columns()->numbering(p),
                                     transposed.matrix.columns()->numbering(p), mean[p].data()};
      },
      a.matrix.lanes());
  return {Matrix<T>(a.matrix.pattern(), std::move(mean))};
}

template StrengthMatrix<float> block_strength(const Matrix<float>&);
template StrengthMatrix<double> block_strength(const Matrix<double>&);
template StrengthMatrix<float> symmetrised_strength(const StrengthMatrix<float>&,
                                                    const StrengthMatrix<float>&);
template StrengthMatrix<double> symmetrised_strength(const StrengthMatrix<double>&,
                                                     const StrengthMatrix<double>&);

}  // namespace yoke
