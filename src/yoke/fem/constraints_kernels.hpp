#pragma once

#include "yoke/fem/numbering.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

struct FindConditions {
  NumberingView numbering;
  Index first_row;
  Index* conditions;

  YOKE_KERNEL void operator()(Index i) const {
    const int size = numbering.domain.components;
    const Index entity = numbering.entity_of(first_row + i);
    for (int c = 0; c < size; ++c)
      conditions[i * size + c] = numbering.domain.fixed_by[entity * size + c];
  }
};

YOKE_KERNEL bool has_fixed_component(const Index* conditions, Index node, int components) {
  bool any = false;
  for (int c = 0; c < components; ++c) any = any || conditions[node * components + c] >= 0;
  return any;
}

struct CountFixedEntries {
  MatrixView<double> a;
  const Index* conditions;
  Index* counts;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const bool is_fixed = has_fixed_component(conditions, i, a.block_rows);
    Index count = 0;
    for (Index k = a.starts[i] + lanes.index; k < a.starts[i + 1]; k += lanes.count) {
      count += is_fixed || has_fixed_component(conditions, a.column_of[k], a.block_rows) ? 1 : 0;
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
    const int size = a.block_rows;
    const bool is_fixed = has_fixed_component(conditions, i, size);
    for (Index k = a.starts[i], next = starts[i]; next < starts[i + 1]; ++k) {
      const Index j = a.column_of[k];
      if (!is_fixed && !has_fixed_component(conditions, j, size)) continue;
      for (int v = 0; v < size * size; ++v) {
        const Index row = i * size + v / size;
        const Index column = j * size + v % size;
        const bool is_taken = conditions[row] >= 0 || conditions[column] >= 0;
        double& value = kept[GlobalIndex{k} * size * size + v];
        values[GlobalIndex{next} * size * size + v] = is_taken ? value : 0;
        if (is_taken) value = row == column ? std::fabs(value) : 0;
      }
      column_of[next++] = j;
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
