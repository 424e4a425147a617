#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// The ways in which users number the components of a vector field.
struct ComponentOrders {
  enum Order {
    by_fields,
    interleaved_pairs,
    interleaved_triples,
    // The rest store one component after the other.
    halves,
    thirds,
    banded,  // In ranges of unlike lengths, each with a narrow band, as on a staggered grid.
    count
  };
  LocalNumbering numbering;
  const Index* given;    // The rows' numbers in the user's order, if that is another.
  const double* fields;  // May be null.
  GlobalIndex total;

  [[nodiscard]] YOKE_KERNEL bool are_apart(int order, Index i, Index j) const {
    if (order == by_fields) return fields != nullptr && fields[i] != fields[j];
    const GlobalIndex a = given != nullptr ? given[i] : numbering.global(i);
    const GlobalIndex b = given != nullptr ? given[j] : numbering.global(j);
    if (order == interleaved_pairs) return (a - b) % 2 != 0;
    if (order == interleaved_triples) return (a - b) % 3 != 0;
    if (order == halves) return 2 * a / total != 2 * b / total;
    if (order == thirds) return 3 * a / total != 3 * b / total;
    return 6 * larger(a - b, b - a) > total;
  }
};

/// A translation along one axis causes no force along another, so a row's entries in the other
/// components cancel. Of a sample of rows, this counts those for which they do so in each order,
/// then adds up the share of those entries, and lastly counts the rows.
struct SampleComponentOrders {
  static constexpr Index samples = 256;
  static constexpr int orders = ComponentOrders::count;
  MatrixView<double> a;
  ComponentOrders components;

  YOKE_KERNEL Totals<2 * orders + 1> operator()(Index item, Lanes lanes) const {
    const auto i = static_cast<Index>(hash_of(item) % a.rows);
    const Index own = a.find(i, i);
    const double diagonal = own >= 0 ? std::fabs(a.values[own]) : 0;
    Totals<2 * orders + 1> found;
    for (int order = 0; order < orders; ++order) {
      double sum = 0;
      double size = 0;
      for (Index k = a.starts[i] + lanes.index; k < a.starts[i + 1]; k += lanes.count) {
        const double value = components.are_apart(order, i, a.column_of[k]) ? a.values[k] : 0;
        sum += value;
        size += std::fabs(value);
      }
      sum = lanes.sum(sum);
      size = lanes.sum(size);
      if (!lanes.first() || size <= 0.02 * diagonal || std::fabs(sum) > 0.02 * size) continue;
      found.value[order] = 1;
      found.value[orders + order] = size / (size + diagonal);
    }
    found.value[2 * orders] = lanes.first() && a.starts[i + 1] - a.starts[i] > 1 ? 1 : 0;
    return found;
  }
};

struct ClearOtherComponents {
  MatrixView<double> a;
  ComponentOrders components;
  int order;
  double* values;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    for (Index k = a.starts[i] + lanes.index; k < a.starts[i + 1]; k += lanes.count) {
      if (components.are_apart(order, i, a.column_of[k])) values[k] = 0;
    }
  }
};

}  // namespace yoke
