#include "yoke/methods/direct/dense_inverse.hpp"

#include <limits>
#include <numeric>

#include "yoke/methods/direct/dense_kernels.hpp"
#include "yoke/sparse/distribution/overlap.hpp"

namespace yoke {
namespace {

template <class T>
class DenseInverse final : public Solver<T> {
 public:
  DenseInverse(MatrixOperatorPtr<T> matrix, MatrixOperatorPtr<T> inverse)
      : Solver<T>(std::move(matrix)), inverse_(std::move(inverse)) {}
  void apply(const Vector<T>& b, Vector<T>& x) override { inverse_->apply(b, x); }
  [[nodiscard]] bool takes_batches() const override { return true; }

 private:
  MatrixOperatorPtr<T> inverse_;
};

/// Every part with rows inverts the whole matrix, and keeps its own rows.
template <class T>
MatrixPart<T> invert(const Matrix<T>& whole, const Exchange& everything, int p, bool definite) {
  Device& device = whole.device(p);
  const Index size = whole[p].rows;
  Buffer<double> dense(device, size * size);
  Buffer<double> next(device, size * size);
  launch(device, size * size, Fill<double>{dense.data(), 0});
  launch(device, size,
         ScatterDense<T>{whole[p], everything.numbering(p), whole.columns()->numbering(p),
                         dense.data()},
         32);
  const double noise = 200 * std::numeric_limits<T>::epsilon();
  for (Index step = 0; step < size; ++step) {
    launch(device, size, EliminateColumn{dense.data(), size, step, noise, definite, next.data()},
           32);
    std::swap(dense, next);
  }

  std::vector<Index> starts(everything.layout()->rows(p) + 1);
  for (std::size_t i = 0; i < starts.size(); ++i) starts[i] = static_cast<Index>(i) * size;
  MatrixPart<T> part{Buffer<Index>(device, starts), Buffer<Index>(device, starts.back()),
                     Buffer<T>(device, starts.back())};
  launch(device, starts.back(),
         GatherDense<T>{dense.data(), size, everything.numbering(p), part.column_of.data(),
                        part.values.data()});
  return part;
}

}  // namespace

template <class T>
SolverPtr<T> make_dense_inverse(const System<T>& system) {
  const LayoutPtr& rows = system.rows();
  std::vector<GlobalIndex> all(rows->total());
  std::iota(all.begin(), all.end(), 0);
  Exchange::Wanted wanted(rows->parts());
  for (int p = 0; p < rows->parts(); ++p) {
    if (rows->rows(p) > 0) wanted[p] = all;
  }
  const auto everything = std::make_shared<const Exchange>(rows, wanted);
  const Matrix<T> whole = with_ghost_rows(system.matrix, *everything);
  std::vector<MatrixPart<T>> parts;
  parts.reserve(rows->parts());
  for (int p = 0; p < rows->parts(); ++p) {
    parts.push_back(invert(whole, *everything, p, system.symmetric));
  }
  return std::make_unique<DenseInverse<T>>(
      system.product, make_operator(Matrix<T>(rows, everything, std::move(parts))));
}

template SolverPtr<float> make_dense_inverse(const System<float>&);
template SolverPtr<double> make_dense_inverse(const System<double>&);

}  // namespace yoke
