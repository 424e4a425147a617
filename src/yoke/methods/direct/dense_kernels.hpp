#pragma once

#include "yoke/sparse/matrix.hpp"

// Dense matrices here are stored by rows, in global order.
namespace yoke {

template <class T>
struct ScatterDense {
  MatrixView<T> a;
  LocalNumbering rows;
  LocalNumbering columns;
  double* dense;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    for (Index k = a.starts[i] + lanes.index; k < a.starts[i + 1]; k += lanes.count) {
      dense[rows.global(i) * a.rows + columns.global(a.column_of[k])] = a.values[k];
    }
  }
};

struct EliminateColumn {
  const double* from;
  Index size;
  Index step;
  double noise;   // What rounding on the finer levels may leave of a zero pivot.
  bool definite;  // Then a negative pivot is noise on a zero.
  double* to;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const double* pivot_row = from + step * size;
    const double pivot = definite ? std::fabs(pivot_row[step]) : pivot_row[step];
    // A pivot that may be noise is raised, or its inverse would swamp the others once rounded.
    const double size_used = larger(std::fabs(pivot), 10 * noise);
    const double inverse = std::fabs(pivot) > noise ? std::copysign(1 / size_used, pivot) : 0;
    const double factor = i == step ? inverse : -from[i * size + step] * inverse;
    const double kept = i == step ? 0 : 1;
    for (Index j = lanes.index; j < size; j += lanes.count) {
      to[i * size + j] = j == step ? factor : kept * from[i * size + j] + factor * pivot_row[j];
    }
  }
};

template <class T>
struct GatherDense {
  const double* dense;
  Index size;
  LocalNumbering numbering;
  Index* column_of;
  T* values;

  YOKE_KERNEL void operator()(Index k) const {
    column_of[k] = k % size;
    values[k] =
        static_cast<T>(dense[numbering.global(k / size) * size + numbering.global(k % size)]);
  }
};

}  // namespace yoke
