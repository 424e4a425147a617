#pragma once

#include "yoke/fem/numbering.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

struct FindConditions {
  NumberingView numbering;
  Index first_row;
  Index* conditions;

  YOKE_KERNEL void operator()(Index i) const {
    conditions[i] = numbering.domain.fixed_by[numbering.entity_of(first_row + i)];
  }
};

struct CountFixedEntries {
  MatrixView<double> a;
  const Index* conditions;
  Index* counts;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    Index count = 0;
    for (Index k = a.starts[i] + lanes.index; k < a.starts[i + 1]; k += lanes.count) {
      count += conditions[i] >= 0 || conditions[a.column_of[k]] >= 0 ? 1 : 0;
    }
    count = lanes.sum(count);
    if (lanes.first()) counts[i] = count;
  }
};

struct TakeFixedEntries {
  MatrixView<double> a;
  double* kept;  // The values of `a`.
  const Index* conditions;
  const Index* starts;
  Index* column_of;
  double* values;

  YOKE_KERNEL void operator()(Index i) const {
    for (Index k = a.starts[i], next = starts[i]; next < starts[i + 1]; ++k) {
      const Index j = a.column_of[k];
      if (conditions[i] < 0 && conditions[j] < 0) continue;
      column_of[next] = j;
      values[next++] = kept[k];
      kept[k] = j == i ? std::fabs(kept[k]) : 0;
    }
  }
};

struct ClearFixed {
  const Index* conditions;
  double* x;

  YOKE_KERNEL void operator()(Index i) const {
    if (conditions[i] >= 0) x[i] = 0;
  }
};

}  // namespace yoke
