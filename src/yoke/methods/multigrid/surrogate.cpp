#include "yoke/methods/multigrid/surrogate.hpp"

#include "yoke/methods/multigrid/surrogate_kernels.hpp"
#include "yoke/methods/relax/polynomial.hpp"
#include "yoke/methods/relax/weights.hpp"

namespace yoke {
namespace {

constexpr Chebyshev mode_relaxation{6, 1.0 / 40, 1};

/// With its halo up to date.
Vector<double> diagonal_of(const Matrix<double>& a) {
  Vector<double> diagonal(a.rows());
  for_each_row(*a.rows(), [&](int p) { return ReadDiagonal{a[p], diagonal[p]}; });
  a.columns()->update(diagonal);
  return diagonal;
}

template <class MakeRule>
Matrix<double> filtered(const Matrix<double>& a, const MakeRule& make_rule) {
  std::vector<MatrixPart<double>> parts;
  for (int p = 0; p < a.parts(); ++p) {
    using Kernel = FilterRow<decltype(make_rule(p))>;
    Device& device = a.device(p);
    Buffer<Index> counts(device, a[p].rows + std::size_t{1});
    launch(device, a[p].rows, Kernel{a[p], make_rule(p), counts.data()});
    MatrixPart<double>& part = parts.emplace_back(allocate_rows<double>(device, std::move(counts)));
    launch(
        device, a[p].rows,
        Kernel{a[p], make_rule(p), part.starts.data(), part.column_of.data(), part.values.data()});
  }
  return {a.rows(), a.columns(), std::move(parts)};
}

/// Drops the blocks that couple the two fields, and makes the diagonal positive.
Matrix<double> diagonal_blocks(const Matrix<double>& a, const Vector<double>& diagonal) {
  return filtered(a, [&](int p) { return WithinField{diagonal[p]}; });
}

Matrix<double> with_sums_reflected(Matrix<double> a) {
  Vector<double> mode(a.rows());
  fill(mode, 1);
  Polynomial<double>(make_operator(a), mode_relaxation, inverse_row_sums(a)).damp(mode);
  a.columns()->update(mode);
  for_each_row(*a.rows(), [&](int p) {
    return ReflectRowSum{a[p], mode[p], a.values_to_renew(p)};
  });
  return a;
}

}  // namespace

Matrix<double> saddle_surrogate(const Matrix<double>& a, double sign) {
  const Vector<double> diagonal = diagonal_of(a);
  Matrix<double> surrogate = diagonal_blocks(a, diagonal);
  const auto eliminate = [&](const Vector<double>& pivots, double of_sign) {
    for_each_row(*a.rows(), [&](int p) {
      return AddSchurDiagonal{a[p], pivots[p], of_sign, surrogate[p], surrogate.values_to_renew(p)};
    });
  };
  eliminate(diagonal, sign);
  // A constraint on the multipliers, such as a mean pressure, touches no row of A.
  eliminate(diagonal_of(surrogate), 0);
  return surrogate;
}

Matrix<double> wave_surrogate(const Matrix<double>& a) {
  return with_sums_reflected(diagonal_blocks(a, diagonal_of(a)));
}

Matrix<double> complex_surrogate(const Matrix<double>& a) {
  const Totals<2> votes = total_over_rows(*a.rows(), [&](int p) {
    return VoteOnSigns{a[p], a.columns()->numbering(p)};
  });
  return with_sums_reflected(filtered(a, [&](int p) {
    return SumOfParts{a.columns()->numbering(p), votes[0] < 0 ? -1.0 : 1, votes[1] < 0 ? -1.0 : 1};
  }));
}

Matrix<double> without_dense_rows(const Matrix<double>& a, Index longest_sparse_row) {
  Vector<Index> is_dense(a.rows());
  for_each_row(*a.rows(), [&](int p) {
    return MarkDenseRows{a[p].starts, longest_sparse_row, is_dense[p]};
  });
  a.columns()->update(is_dense);
  return filtered(a, [&](int p) { return BetweenSparseRows{is_dense[p]}; });
}

Matrix<double> graph_laplacian(const Matrix<double>& a, double shift) {
  const Vector<double> diagonal = diagonal_of(a);
  return filtered(a, [&](int p) { return OpposingEntries{diagonal[p], shift}; });
}

Vector<double> conjugating_signs(const LayoutPtr& rows) {
  Vector<double> signs(rows);
  for_each_row(*rows, [&](int p) { return FillConjugatingSigns{rows->first(p), signs[p]}; });
  return signs;
}

}  // namespace yoke
