#pragma once

#include <type_traits>

#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

struct ReadDiagonal {
  MatrixView<double> a;
  double* diagonal;

  YOKE_KERNEL void operator()(Index i) const {
    const Index k = a.find(i, i);
    diagonal[i] = k >= 0 ? a.values[k] : 0;
  }
};

/// The entries between unknowns whose diagonals have one sign, times that sign.
struct WithinField {
  const double* diagonal;

  YOKE_KERNEL double operator()(const MatrixView<double>& a, Index i, Index k) const {
    const double other = diagonal[a.column_of[k]];
    if (diagonal[i] > 0 && other > 0) return a.values[k];
    return diagonal[i] < 0 && other < 0 ? -a.values[k] : 0;
  }
};

/// The real and the imaginary part of each block [re -im; im re], added with these weights.
struct SumOfParts {
  LocalNumbering numbering;
  double real;
  double imaginary;

  YOKE_KERNEL double operator()(const MatrixView<double>& a, Index i, Index k) const {
    const GlobalIndex column = numbering.global(a.column_of[k]);
    if ((numbering.first + i + column) % 2 != 0) return 0;
    const int towards = column % 2 == 0 ? 1 : -1;
    const Index beside = k + towards;
    const bool has_imaginary = beside >= a.starts[i] && beside < a.starts[i + 1] &&
                               numbering.global(a.column_of[beside]) == column + towards;
    return real * a.values[k] - (has_imaginary ? imaginary * towards * a.values[beside] : 0);
  }
};

/// The entries between rows that are not dense, and the diagonal.
struct BetweenSparseRows {
  const Index* is_dense;

  [[nodiscard]] YOKE_KERNEL bool keeps_only_diagonal(Index i) const { return is_dense[i] != 0; }
  YOKE_KERNEL double operator()(const MatrixView<double>& a, Index i, Index k) const {
    return a.column_of[k] == i || is_dense[a.column_of[k]] == 0 ? a.values[k] : 0;
  }
};

struct MarkDenseRows {
  const Index* starts;
  Index longest_sparse_row;
  Index* is_dense;

  YOKE_KERNEL void operator()(Index i) const {
    is_dense[i] = starts[i + 1] - starts[i] > longest_sparse_row ? 1 : 0;
  }
};

/// The entries that oppose the diagonal, once that is scaled to one, and a diagonal that outweighs
/// them by the share `shift`.
struct OpposingEntries {
  const double* diagonal;
  double shift;

  YOKE_KERNEL double operator()(const MatrixView<double>& a, Index i, Index k) const {
    if (a.column_of[k] != i) return -weight(a, i, k);
    double sum = 0;
    for (Index other = a.starts[i]; other < a.starts[i + 1]; ++other) sum += weight(a, i, other);
    return sum > 0 ? (1 + shift) * sum : 1;
  }

  [[nodiscard]] YOKE_KERNEL double weight(const MatrixView<double>& a, Index i, Index k) const {
    const double other = diagonal[a.column_of[k]];
    if (!(a.values[k] / diagonal[i] < 0) || other == 0) return 0;
    return std::sqrt(std::fabs(a.values[k] / diagonal[i] * (a.values[k] / other)));
  }
};

/// How many more of the diagonal's real parts are positive than negative, and of its imaginary
/// ones.
struct VoteOnSigns {
  MatrixView<double> a;
  LocalNumbering numbering;

  YOKE_KERNEL Totals<2> operator()(Index i) const {
    const Index k = a.find(i, i);
    if (k < 0) return {};
    const auto sign = [](double value) { return value > 0 ? 1.0 : value < 0 ? -1.0 : 0.0; };
    return {{sign(a.values[k]), sign(SumOfParts{numbering, 0, 1}(a, i, k))}};
  }
};

/// Writes the diagonal, and a row's other entries that `rule` does not make zero. A first pass,
/// without `values`, counts them.
template <class Rule>
struct FilterRow {
  MatrixView<double> a;
  Rule rule;
  Index* starts;
  Index* column_of = nullptr;
  double* values = nullptr;

  YOKE_KERNEL void operator()(Index i) const {
    Index count = 0;
    const auto keep = [&](Index column, double value) {
      if (value == 0 && column != i) return;
      if (values != nullptr)
        column_of[starts[i] + count] = column, values[starts[i] + count] = value;
      ++count;
    };
    Index end = a.starts[i + 1];
    Index k = a.starts[i];
    if constexpr (std::is_same_v<Rule, BetweenSparseRows>) {
      // One thread of a GPU would take long to walk along a dense row.
      if (rule.keeps_only_diagonal(i)) {
        k = lower_bound(a.column_of, k, end, i);
        end = k < end && a.column_of[k] == i ? k + 1 : k;
      }
    }
    for (; k < end && a.column_of[k] < i; ++k) keep(a.column_of[k], rule(a, i, k));
    if (k == end || a.column_of[k] != i) keep(i, 0);
    for (; k < end; ++k) keep(a.column_of[k], rule(a, i, k));
    if (values == nullptr) starts[i] = count;
  }
};

/// Eliminates the field whose pivots have the sign `sign`, and adds the diagonal of the Schur
/// complement to the other rows. With a sign of zero, it eliminates all positive pivots from the
/// rows that still have none, and a row that gains nothing from that gets a 1.
struct AddSchurDiagonal {
  MatrixView<double> a;
  const double* pivots;
  double sign;
  MatrixView<double> surrogate;
  double* values;

  YOKE_KERNEL void operator()(Index i) const {
    const double wanted = sign != 0 ? sign : 1;
    if (wanted * pivots[i] > 0) return;
    double sum = 0;
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      const double pivot = wanted * pivots[a.column_of[k]];
      if (pivot > 0) sum += a.values[k] * (a.values[k] / pivot);
    }
    values[surrogate.find(i, i)] += sum > 0 || sign != 0 ? sum : 1;
  }
};

/// Turns a row's negative sum into a positive one. It must be negative for constants and for a
/// smoother mode too, since either alone also feels Dirichlet boundaries and uneven scales.
struct ReflectRowSum {
  MatrixView<double> a;
  const double* mode;
  double* values;

  YOKE_KERNEL void operator()(Index i) const {
    double plain = 0;
    double smooth = 0;
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      plain += a.values[k];
      smooth += a.values[k] * mode[a.column_of[k]];
    }
    const double sum = mode[i] > 0 ? larger(plain, smooth / mode[i]) : plain;
    if (sum < 0) values[a.find(i, i)] -= 2 * sum;
  }
};

struct FillConjugatingSigns {
  GlobalIndex first;
  double* signs;
  YOKE_KERNEL void operator()(Index i) const { signs[i] = (first + i) % 2 == 0 ? 1 : -1; }
};

}  // namespace yoke
