#include "yoke/methods/multigrid/level_storage.hpp"

#include "yoke/sparse/formats/runs.hpp"
#include "yoke/sparse/formats/sliced.hpp"

namespace yoke {
namespace {

// Below this, converting a matrix to the sliced format takes longer than all its products.
constexpr GlobalIndex least_sliced_entries = 50000;

}  // namespace

template <class T>
MatrixOperatorPtr<T> LevelStorage<T>::store(const Matrix<T>& matrix, const Vector<T>* mode) const {
  if (!format_) return make_operator(matrix);
  const bool chooses = format_ == Format::automatic;
  if (!chooses && format_ != Format::sliced) return make_operator(matrix, *format_);
  if (chooses && matrix.entries() < least_sliced_entries) return make_operator(matrix);
  if constexpr (std::is_same_v<T, float>) {
    if (in_half_) return make_sliced_half(matrix, mode);
    if (has_triples_) return make_sliced_triples(matrix);
  } else if (chooses && has_blocks_) {
    // A CPU has SIMD code only for slices of floats, and blocks make rows long enough for CSR.
    const bool is_on_gpu = matrix.device(0).kind() != DeviceKind::cpu;
    if (!matrix.rows()->ranks().any(is_on_gpu)) return make_operator(matrix);
  }
  return make_sliced(matrix);
}

template <class T>
MatrixOperatorPtr<T> LevelStorage<T>::store_stencils(const Matrix<T>& matrix,
                                                     const Vector<T>* mode) const {
  if (format_ == Format::automatic) {
    if (MatrixOperatorPtr<T> runs = make_runs(matrix)) return runs;
  }
  return store(matrix, mode);
}

template class LevelStorage<float>;
template class LevelStorage<double>;

}  // namespace yoke
