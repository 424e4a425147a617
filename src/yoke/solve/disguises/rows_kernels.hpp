#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// A row proposes to the column of its largest entry, among those that it holds or could win.
/// Counts the rows that have none left, and those that would move.
struct ProposeToColumn {
  MatrixView<double> a;
  LocalNumbering numbering;
  const double* held;  // For each column, the size of its holder's entry, or zero.
  const double* holder;
  double* column_of;
  double* sizes;

  YOKE_KERNEL Totals<2> operator()(Index i) const {
    const auto row = static_cast<double>(numbering.first + i);
    double best = 0;
    Index column = i;
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      const Index j = a.column_of[k];
      const double size = std::fabs(a.values[k]);
      if (size > best && (size > held[j] || holder[j] == row)) best = size, column = j;
    }
    column_of[i] = static_cast<double>(numbering.global(column));
    sizes[i] = best;
    return {{best > 0 ? 0.0 : 1.0, column != i ? 1.0 : 0.0}};
  }
};

/// A column takes the largest proposal. Counts the columns that have none.
struct AcceptProposal {
  MatrixView<double> proposals;  // By columns.
  LocalNumbering proposers;
  double* held;
  double* holder;

  YOKE_KERNEL Totals<1> operator()(Index j) const {
    for (Index k = proposals.starts[j]; k < proposals.starts[j + 1]; ++k) {
      if (proposals.values[k] <= held[j]) continue;
      held[j] = proposals.values[k];
      holder[j] = static_cast<double>(proposers.global(proposals.column_of[k]));
    }
    return {{held[j] > 0 ? 0.0 : 1.0}};
  }
};

struct SignOfDiagonal {
  MatrixView<double> a;
  double* signs;
  YOKE_KERNEL void operator()(Index i) const { signs[i] = a.values[a.find(i, i)] < 0 ? -1 : 1; }
};

}  // namespace yoke
