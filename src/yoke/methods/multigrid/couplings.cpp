#include "yoke/methods/multigrid/couplings.hpp"

#include "yoke/methods/multigrid/couplings_kernels.hpp"

namespace yoke {

template <class T>
Couplings<T> block_couplings(const Matrix<T>& a) {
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
Couplings<T> mean_couplings(const Couplings<T>& a, const Couplings<T>& transposed) {
  update_ghosts(a);
  update_ghosts(transposed);
  auto mean = a.matrix.template entry_buffers<T>();
  for_each_row(
      *a.matrix.rows(),
      [&](int p) {
        return MeanCouplings<T>{view_of(a, p), view_of(transposed, p),
                                a.matrix.columns()->numbering(p),
                                transposed.matrix.columns()->numbering(p), mean[p].data()};
      },
      a.matrix.lanes());
  return {Matrix<T>(a.matrix.pattern(), std::move(mean))};
}

template Couplings<float> block_couplings(const Matrix<float>&);
template Couplings<double> block_couplings(const Matrix<double>&);
template Couplings<float> mean_couplings(const Couplings<float>&, const Couplings<float>&);
template Couplings<double> mean_couplings(const Couplings<double>&, const Couplings<double>&);

}  // namespace yoke
