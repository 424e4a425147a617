#pragma once

#include "yoke/solve/disguises/nodes_kernels.hpp"

namespace yoke {

/// Tests a sample of rows for fields of `nodes` rows each, in the user's numbering.
struct SampleComponents {
  enum Total {
    sampled,
    sharing,     // Rows that couple to two fields at one node.
    cancelling,  // Rows whose sum is far smaller than that over their own field.
    fields       // That the rows couple to in that way.
  };
  static constexpr Index longest_row = 1000;

  MatrixView<double> a;
  NodeKeys positions;
  const double* given;
  GlobalIndex nodes;

  YOKE_KERNEL Totals<4> operator()(Index item, Lanes lanes) const {
    const auto i = static_cast<Index>(hash_of(item) % a.rows);
    const Index begin = a.starts[i];
    const Index end = a.starts[i + 1];
    if (end - begin < 2 || end - begin > longest_row) return {};
    const GlobalIndex own = static_cast<GlobalIndex>(given[i]) / nodes;
    double sum = 0;
    double own_sum = 0;
    unsigned shared = 0;  // A bit for each field.
    for (Index k = begin + lanes.index; k < end; k += lanes.count) {
      const auto column = static_cast<GlobalIndex>(given[a.column_of[k]]);
      const GlobalIndex field = column / nodes;
      sum += a.values[k];
      own_sum += field == own ? a.values[k] : 0;
      const auto twin = static_cast<double>(column + (own - field) * nodes);
      for (Index m = begin; m < end && field != own && (shared >> field & 1U) == 0; ++m) {
        const Index j = a.column_of[m];
        if (given[j] == twin && positions.match(j, a.column_of[k])) shared |= 1U << field;
      }
    }
    double count = 0;
    for (int field = 0; field < largest_block; ++field) count += lanes.max(shared >> field & 1U);
    const double diagonal = a.find(i, i) >= 0 ? std::fabs(a.values[a.find(i, i)]) : 0;
    own_sum = std::fabs(lanes.sum(own_sum));
    const bool cancels = std::fabs(lanes.sum(sum)) < 0.5 * own_sum && own_sum > 1e-6 * diagonal;
    if (!lanes.first()) return {};
    return {{1, count > 0 ? 1.0 : 0.0, cancels ? 1.0 : 0.0, count}};
  }
};

struct InterleavedPlace {
  const double* given;
  GlobalIndex nodes;
  int components;
  double* places;

  YOKE_KERNEL void operator()(Index i) const {
    const auto row = static_cast<GlobalIndex>(given[i]);
    const GlobalIndex place = row % nodes * components + row / nodes;
    places[i] = static_cast<double>(place);
  }
};

}  // namespace yoke
