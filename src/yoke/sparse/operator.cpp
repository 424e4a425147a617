#include "yoke/sparse/operator.hpp"

#include "yoke/sparse/product_kernels.hpp"
#include "yoke/sparse/sliced.hpp"

namespace yoke {
namespace {

template <class T>
class CsrOperator final : public MatrixOperator<T> {
 public:
  CsrOperator(const Matrix<T>& matrix, int lanes)
      : MatrixOperator<T>(matrix.rows(), matrix.columns()), matrix_(matrix), lanes_(lanes) {}

  void multiply(const Vector<T>& x, Vector<T>& out, const Update<T>& update) override {
    matrix_.columns()->update(x);
    const Scalar& sums = update.dots.cross;
    for (int p = 0; p < matrix_.parts(); ++p) {
      const CsrProduct<T> kernel{matrix_[p], x[p], finish_of(update, out, p)};
      if (sums.empty()) {
        launch(matrix_.device(p), kernel.a.rows, kernel, lanes_);
      } else {
        reduce(matrix_.device(p), kernel.a.rows, CsrProductWithDots<T>{kernel, (*update.other)[p]},
               sums[p], lanes_);
      }
    }
    if (!sums.empty()) sums.sum_over_parts(2);
  }

 private:
  Matrix<T> matrix_;
  int lanes_;
};

}  // namespace

template <class T>
MatrixOperatorPtr<T> make_operator(const Matrix<T>& matrix, Format format) {
  if (format == Format::sliced) return make_sliced(matrix);
  const int lanes = format == Format::csr_scalar   ? 1
                    : format == Format::csr_vector ? larger(2, matrix.lanes(1))
                                                   : matrix.lanes(knob("CSR_EACH", 4));
  return std::make_shared<CsrOperator<T>>(matrix, lanes);
}

template MatrixOperatorPtr<float> make_operator(const Matrix<float>&, Format);
template MatrixOperatorPtr<double> make_operator(const Matrix<double>&, Format);

}  // namespace yoke
