#include "yoke/methods/direct/factorisation.hpp"

#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>
#include <cmath>
#include <functional>

#include "yoke/core/error.hpp"
#include "yoke/core/host_memory.hpp"
#include "yoke/device/kernel.hpp"

// Eigen grows the arrays of LU by a resize that frees the old memory first. If the new cannot be
// had, it frees the old again. These let std::bad_alloc out with the array intact.
namespace {

template <class Array>
Eigen::Index grow(Array& array, Eigen::Index& length, bool keeps_length, Eigen::Index& expansions) {
  if (expansions > 0 && !keeps_length) length += 1 + length / 2;
  // Eigen's first guess is 20 times the matrix, which a job's limit may not allow.
  if (expansions == 0 && !keeps_length && length > 10'000'000) length /= 4;
  if (!yoke::has_room_for(sizeof(array[0]) * (length - array.size()))) throw std::bad_alloc();
  array.conservativeResize(length);
  if (expansions > 0) ++expansions;
  return 0;
}

using LuArrays = Eigen::internal::SparseLUImpl<double, yoke::GlobalIndex>;

}  // namespace

template <>
template <>
Eigen::Index LuArrays::expand(ScalarVector& vec, Index& length, Index /*nbElts*/, Index keep_prev,
                              Index& num_expansions) {
  return grow(vec, length, keep_prev != 0, num_expansions);
}

template <>
template <>
Eigen::Index LuArrays::expand(IndexVector& vec, Index& length, Index /*nbElts*/, Index keep_prev,
                              Index& num_expansions) {
  return grow(vec, length, keep_prev != 0, num_expansions);
}

namespace yoke {
namespace {

using Sparse = Eigen::SparseMatrix<double, Eigen::ColMajor, GlobalIndex>;
using Dense = Eigen::VectorXd;

// Far above the rounding of an equilibrated matrix, and below its eigenvalues that are not zero.
constexpr double null_shift = 1e-12;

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

using Solve = std::function<Dense(const Dense&)>;

Dense noise(Eigen::Index size) {
  return Dense::NullaryExpr(size, [](Eigen::Index i) { return noise_of(i); });
}

/// The factors of a + shift I, if they solve a trial system to the given residual.
template <class Decomposition>
Solve factors_of(const Sparse& a, double shift, double tolerance) {
  // The sum also gives empty columns an entry, which Eigen's ordering needs.
  const auto factors = std::make_shared<Decomposition>(Sparse(a + shift * identity(a.rows())));
  if (factors->info() != Eigen::Success) return {};
  const Dense b = a * noise(a.rows());
  if (!((b - a * factors->solve(b)).norm() <= tolerance * b.norm())) return {};
  return [factors](const Dense& rhs) -> Dense { return factors->solve(rhs); };
}

Solve factors_of(const Sparse& a, bool symmetric, double shift) {
  const Solve solve = symmetric
                          ? factors_of<Eigen::SimplicialLDLT<Sparse>>(a, shift, 1e-12 + 100 * shift)
                          : Solve();
  return solve ? solve : factors_of<Eigen::SparseLU<Sparse>>(a, shift, 1e-10 + 1e6 * shift);
}

/// By two steps of inverse iteration.
bool is_nearly_singular(const Solve& solve, Eigen::Index size) {
  return !(solve(solve(noise(size)).normalized()).norm() < 1e13);
}

/// `shifted` solves with a + null_shift I. Times that shift, it keeps a null vector, all but
/// removes an eigenvector of an eigenvalue far above the shift, and changes one of an eigenvalue
/// near it.
bool has_distinct_null_space(const Sparse& a, const Solve& shifted) {
  const Dense once = null_shift * shifted(noise(a.rows()));
  const Dense twice = null_shift * shifted(once);
  const Dense null = null_shift * shifted(twice);
  return null.norm() > 1e-4 && (once - twice).norm() < 0.01 + 2e-3 * null.norm() &&
         (a * null).norm() <= 1e-15 * (a.cwiseAbs() * null.cwiseAbs()).norm() + 1e-20;
}

}  // namespace

class Factorisation::Factors {
 public:
  Factors(const HostMatrix& matrix, bool symmetric, bool trusts_zeros) {
    Sparse a = to_eigen(matrix);
    equilibrate(a, left_, right_);
    solve_ = factors_of(a, symmetric, 0);
    if (solve_ && !is_nearly_singular(solve_, a.rows())) return;
    const Solve shifted = trusts_zeros || !solve_ ? factors_of(a, symmetric, null_shift) : Solve();
    const bool is_singular = trusts_zeros && shifted && has_distinct_null_space(a, shifted);
    regularity_ = is_singular ? Regularity::singular : Regularity::ill_conditioned;
    if (is_singular || !solve_) solve_ = shifted;
    if (!solve_) solve_ = factors_of(a, false, 1e3 * null_shift);
    if (!solve_) throw MethodError("the matrix cannot be factored");
  }

  void solve_in_place(Eigen::Map<Dense> b) const {
    b = right_.cwiseProduct(filtered(solve_(filtered(filtered(left_.cwiseProduct(b))))));
  }
  [[nodiscard]] Regularity regularity() const { return regularity_; }

 private:
  /// Leaves about 1e-4 of the part in the null space, which a solve magnifies 1e12 times.
  [[nodiscard]] Dense filtered(Dense x) const {
    if (regularity_ == Regularity::singular) x -= null_shift * solve_(x);
    return x;
  }

  Dense left_;
  Dense right_;
  Solve solve_;
  Regularity regularity_ = Regularity::regular;
};

Factorisation::Factorisation(const HostMatrix& matrix, bool symmetric, bool trusts_zeros)
    : factors_(std::make_unique<Factors>(matrix, symmetric, trusts_zeros)) {}

Factorisation::~Factorisation() = default;

void Factorisation::solve_in_place(std::vector<double>& b) const {
  factors_->solve_in_place({b.data(), static_cast<Eigen::Index>(b.size())});
}

Regularity Factorisation::regularity() const { return factors_->regularity(); }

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
