#pragma once

#include "yoke/methods/split/roles_kernels.hpp"

namespace yoke {

struct FillPivotSigns {
  const double* pivots;
  double* signs;
  YOKE_KERNEL void operator()(Index i) const { signs[i] = pivots[i] < 0 ? -1 : 1; }
};

/// The weights of the constraints that augment the primal block, and what then remains of each
/// constraint's column. A long row would fill the block, and gets no weight.
struct WeighConstraints {
  MatrixView<double> a;
  const RowRole* roles;
  const double* pivots;
  Index longest_row;
  double* weights;
  double* remainders;

  YOKE_KERNEL void operator()(Index i) const {
    const bool is_used =
        roles[i] == RowRole::constraint && a.starts[i + 1] - a.starts[i] <= longest_row;
    weights[i] = is_used ? 1 / pivots[i] : 0;
    remainders[i] = is_used ? 1 - entry_at(a, i, i) / pivots[i] : 1;
  }
};

/// Zeros the entries in the columns of fixed rows, which have no inverse pivot here, but for their
/// diagonal.
struct ClearFixedColumns {
  MatrixView<double> a;
  const double* inverse_pivots;
  double* values;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    for (Index k = a.starts[i] + lanes.index; k < a.starts[i + 1]; k += lanes.count) {
      if (a.column_of[k] != i && inverse_pivots[a.column_of[k]] == 0) values[k] = 0;
    }
  }
};

/// Writes the symmetric and the skew-symmetric part of a matrix, and the matrix with artificial
/// diffusion along each edge on which convection outweighs diffusion. See Kuzmin and Turek, "Flux
/// correction tools for finite elements".
struct SplitConvection {
  MatrixView<double> overlap;
  MatrixView<double> a;
  double upwinding;  // One would add enough for an M-matrix.
  double* viscous;
  double* convection;
  double* upwinded;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    double added = 0;
    for (Index k = a.starts[i] + lanes.index; k < a.starts[i + 1]; k += lanes.count) {
      const double value = a.values[k];
      const double mirror = entry_at(overlap, a.column_of[k], i);
      convection[k] = (value - mirror) / 2;
      viscous[k] = (value + mirror) / 2;
      const double diffusion =
          larger(0.0, upwinding * std::fabs(convection[k]) + smaller(0.0, viscous[k]));
      upwinded[k] = value - diffusion;
      added += diffusion;
    }
    added = lanes.sum(added);
    lanes.meet();
    if (lanes.first() && added > 0) upwinded[a.find(i, i)] += added;
  }
};

/// Turns the response to a force of the diagonal's size into that to a unit force. It is at least
/// the inverse of the diagonal, and is kept finite in a flow that nothing holds.
struct ScaleResponse {
  const double* diagonal;
  double* response;

  YOKE_KERNEL void operator()(Index i) const {
    response[i] = diagonal[i] > 0 ? smaller(1e8, larger(1.0, response[i])) / diagonal[i] : 0;
  }
};

/// out = a * x + b * y, where all are vectors.
struct AddWeighted {
  const double* a;
  const double* x;
  const double* b;
  const double* y;
  double* out;

  YOKE_KERNEL void operator()(Index i) const {
    out[i] = a[i] * x[i] + (b != nullptr ? b[i] * y[i] : y[i]);
  }
};

}  // namespace yoke
