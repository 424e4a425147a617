#include "yoke/direct/factorisation.hpp"

#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>
#include <cmath>
#include <functional>

#include "yoke/core/error.hpp"
#include "yoke/device/kernel.hpp"

namespace yoke {
namespace {

using Sparse = Eigen::SparseMatrix<double, Eigen::ColMajor, GlobalIndex>;
using Dense = Eigen::VectorXd;

Sparse to_eigen(const HostMatrix& matrix) {
  const std::vector<GlobalIndex> columns(matrix.column_of.begin(), matrix.column_of.end());
  return Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor, GlobalIndex>>(
      matrix.rows, matrix.columns, matrix.entries(), matrix.row_starts.data(), columns.data(),
      matrix.values.data());
}

Sparse identity(Eigen::Index size) {
  Sparse matrix(size, size);
  matrix.setIdentity();
  return matrix;
}

/// A power of two near 1 / sqrt(size), so that scaling rounds nothing.
double balancing_factor(double size) {
  return size > 0 ? std::ldexp(1.0, -std::ilogb(size) / 2) : 1;
}

/// Ruiz, "A scaling algorithm to equilibrate both rows and columns norms in matrices".
void equilibrate(Sparse& a, Dense& left, Dense& right) {
  left = right = Dense::Ones(a.rows());
  for (int round = 0; round < 10; ++round) {
    Dense rows = Dense::Zero(a.rows());
    Dense columns = rows;
    for (Eigen::Index j = 0; j < a.cols(); ++j) {
      for (Sparse::InnerIterator entry(a, j); entry; ++entry) {
        rows[entry.row()] = std::max(rows[entry.row()], std::fabs(entry.value()));
        columns[j] = std::max(columns[j], std::fabs(entry.value()));
      }
    }
    rows = rows.unaryExpr(&balancing_factor);
    columns = columns.unaryExpr(&balancing_factor);
    if (rows.isOnes() && columns.isOnes()) return;
    a = Sparse(rows.asDiagonal() * a * columns.asDiagonal());
    left.array() *= rows.array();
    right.array() *= columns.array();
  }
}

}  // namespace

class Factorisation::Factors {
 public:
  Factors(const HostMatrix& matrix, bool symmetric) {
    Sparse a = to_eigen(matrix);
    equilibrate(a, left_, right_);
    if (symmetric && attempt<Eigen::SimplicialLDLT<Sparse>>(a, 0, 1e-12)) return;
    if (attempt<Eigen::SparseLU<Sparse>>(a, 0, 1e-10)) return;
    if (attempt<Eigen::SparseLU<Sparse>>(a, 1e-9, 1e-3)) return;
    throw MethodError("the matrix cannot be factored");
  }

  void solve_in_place(Eigen::Map<Dense> b) const {
    b = right_.cwiseProduct(solve_(left_.cwiseProduct(b)));
  }
  [[nodiscard]] bool looks_singular() const { return looks_singular_; }

 private:
  /// Keeps the factors of a + shift I if they solve a trial system to the given residual.
  template <class Decomposition>
  bool attempt(const Sparse& a, double shift, double tolerance) {
    // The sum also gives empty columns an entry, which Eigen's ordering needs.
    const auto factors = std::make_shared<Decomposition>(Sparse(a + shift * identity(a.rows())));
    if (factors->info() != Eigen::Success) return false;
    const Dense known = Dense::NullaryExpr(a.rows(), [](Eigen::Index i) { return noise_of(i); });
    const Dense b = a * known;
    const Dense x = factors->solve(b);
    if (!((b - a * x).norm() <= tolerance * b.norm())) return false;
    looks_singular_ = shift > 0 || (x - known).norm() > 1e-4;
    solve_ = [factors](const Dense& rhs) -> Dense { return factors->solve(rhs); };
    return true;
  }

  Dense left_;
  Dense right_;
  std::function<Dense(const Dense&)> solve_;
  bool looks_singular_ = false;
};

Factorisation::Factorisation(const HostMatrix& matrix, bool symmetric)
    : factors_(std::make_unique<Factors>(matrix, symmetric)) {}

Factorisation::~Factorisation() = default;

void Factorisation::solve_in_place(std::vector<double>& b) const {
  factors_->solve_in_place({b.data(), static_cast<Eigen::Index>(b.size())});
}

bool Factorisation::looks_singular() const { return factors_->looks_singular(); }

double factorisation_bytes(const HostMatrix& matrix, bool definite) {
  const Sparse a = to_eigen(matrix);
  const Sparse both = a + Sparse(a.transpose()) + identity(a.rows());
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, GlobalIndex> order;
  Eigen::AMDOrdering<GlobalIndex>()(both, order);
  const decltype(order) place = order.inverse();

  // A row of the Cholesky factor is the paths from its entries up the elimination tree. The count
  // is cut off once no machine could hold it.
  std::vector<Index> parent(matrix.rows, -1);
  std::vector<Index> last_row(matrix.rows, -1);
  double entries = matrix.rows;
  for (Index i = 0; i < matrix.rows && entries < 2e9; ++i) {
    for (Sparse::InnerIterator entry(both, order.indices()[i]); entry; ++entry) {
      for (auto j = place.indices()[entry.row()]; j < i && last_row[j] != i; j = parent[j]) {
        if (parent[j] < 0) parent[j] = i;
        last_row[j] = i;
        ++entries;
      }
    }
  }
  if (entries >= 2e9) return HUGE_VAL;
  // LU has two factors, and an ordering that allows for pivoting fills about three times as much.
  return 16 * entries * (definite ? 1 : 6);
}

}  // namespace yoke
