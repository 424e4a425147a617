#pragma once

#include <memory>

#include "yoke/core/settings.hpp"
#include "yoke/parts/vector_algebra.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// A matrix, or anything that stands in for the inverse of one.
template <class T>
class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// y = the operator applied to x, which is another vector.
  virtual void apply(const Vector<T>& x, Vector<T>& y) = 0;
  /// Whether it is one linear map, and a symmetric one if the system is.
  [[nodiscard]] virtual bool is_fixed_and_symmetric() const { return true; }
  /// Whether its vectors may each hold a batch of columns.
  [[nodiscard]] virtual bool takes_batches() const { return false; }
};

template <class T>
struct Scaled {
  double factor = 0;
  const Vector<T>* vector = nullptr;
};

/// How a product ends, so that products, residuals and relaxation steps are one loop:
///   out = weights * (product * A x + rhs) + first + second.
/// A missing vector is left out. Any of them may be `out`, but x may not.
template <class T>
struct Update {
  double product = 1;
  Scaled<T> rhs = {};
  const Vector<T>* weights = nullptr;
  Scaled<T> first = {};
  Scaled<T> second = {};
  Dots dots = {};  // Of `out` with `other`, and with itself.
  const Vector<T>* other = nullptr;
};

template <class T>
struct Finish;

struct RowRange {
  Index begin = 0;
  Index end = 0;
};

/// A scalar matrix in a form that multiplies vectors.
template <class T>
class MatrixOperator : public Operator<T> {
 public:
  explicit MatrixOperator(LayoutPtr rows) : rows_(std::move(rows)) {}

  [[nodiscard]] const LayoutPtr& rows() const { return rows_; }

  virtual void multiply(const Vector<T>& x, Vector<T>& out, const Update<T>& update) = 0;
  void apply(const Vector<T>& x, Vector<T>& y) final { multiply(x, y, {}); }
  void residual(const Vector<T>& b, const Vector<T>& x, Vector<T>& r) {
    // The nvcc of CUDA 12.0 and 12.2 garbles designated initialisers in a template.
    multiply(x, r, Update<T>{-1, {1, &b}});
  }

 private:
  LayoutPtr rows_;
};

/// One that has its entries. Rows that need no ghosts are done while slow messages travel.
template <class T>
class StoredOperator : public MatrixOperator<T> {
 public:
  /// Ranges of rows begin at multiples of this.
  static constexpr Index row_alignment = 32;

  explicit StoredOperator(const Pattern& pattern);

  void multiply(const Vector<T>& x, Vector<T>& out, const Update<T>& update) final;
  [[nodiscard]] bool takes_batches() const final { return true; }

 protected:
  /// `multiply_rows` gets this range, which may be empty, the rows before it and the rows after.
  [[nodiscard]] RowRange interior(int part) const {
    return interiors_.empty() ? RowRange{} : interiors_[part];
  }
  virtual void multiply_rows(int part, RowRange range, const T* x, const Finish<T>& finish) = 0;
  /// A whole part's product and its two inner products in one kernel, if the format has one.
  virtual bool multiply_with_dots(int /*part*/, const T* /*x*/, const Finish<T>& /*finish*/,
                                  const T* /*other*/, double* /*dots*/) {
    return false;
  }

 private:
  ExchangePtr columns_;
  std::vector<RowRange> interiors_;
};

template <class T>
using MatrixOperatorPtr = std::shared_ptr<MatrixOperator<T>>;

/// The threads that share each of its compressed rows.
template <class T>
int lanes_for(const Matrix<T>& matrix, Format format) {
  if (format == Format::csr_scalar) return 1;
  return format == Format::csr_vector ? larger(2, matrix.lanes(1)) : matrix.lanes();
}

/// `Format::automatic` keeps the matrix as it is, and is the only one for square blocks.
template <class T>
MatrixOperatorPtr<T> make_operator(const Matrix<T>& matrix, Format format = Format::automatic);

/// A square matrix as a solver gets it. Only the methods that work on blocks may get one of blocks.
template <class T>
struct System {
  Matrix<T> matrix;
  MatrixOperatorPtr<T> product;
  bool symmetric = false;

  [[nodiscard]] const LayoutPtr& rows() const { return matrix.scalar_rows(); }
};

}  // namespace yoke
