#pragma once

#include "yoke/sparse/ordering/ordering_kernels.hpp"
#include "yoke/sparse/ordering/row_order.hpp"

namespace yoke {

struct InvertOrder {
  RowOrder order;
  Index* place_of;
  YOKE_KERNEL void operator()(Index row) const { place_of[order.given(row)] = row; }
};

struct MeasureOrderedRows {
  const Index* starts;
  RowOrder order;
  Index* lengths;

  YOKE_KERNEL Totals<0, 1> operator()(Index row) const {
    lengths[row] = starts[order.given(row) + 1] - starts[order.given(row)];
    return {{static_cast<double>(lengths[row])}};
  }
};

/// For a sample of nodes: their neighbours, those of them whose values in a vector lie far from all
/// that the node before has read, and those that lie in another region of the vector.
struct SampleScatter {
  static constexpr Index samples = 2048;
  static constexpr Index reach = 8;
  static constexpr Index regions = 16;
  static constexpr Index most_entries = 256;  // Of each row.
  PartGraph graph;
  const Index* order = nullptr;  // Null for the order as it is.
  const Index* place_of_row = nullptr;

  YOKE_KERNEL Totals<3> operator()(Index item, Lanes lanes) const {
    const Index place = 1 + static_cast<Index>(hash_of(item) % (graph.nodes - 1));
    const Index node = order != nullptr ? order[place] : place;
    const Index before = order != nullptr ? order[place - 1] : place - 1;
    Totals<3> counts;
    for (Index k = graph.begin(node) + lanes.index; k < end(node); k += lanes.count) {
      const Index own = column(k);
      bool is_near = false;
      for (Index other = graph.begin(before); other < end(before); ++other) {
        const Index distance = column(other) - own;
        is_near = is_near || (distance >= -reach && distance <= reach);
      }
      const bool is_remote = std::abs(own / graph.node_rows - place) > graph.nodes / regions;
      counts.add({{1, is_near ? 0.0 : 1.0, is_remote ? 1.0 : 0.0}});
    }
    return counts;
  }

  [[nodiscard]] YOKE_KERNEL Index end(Index node) const {
    return graph.begin(node) + smaller(graph.end(node) - graph.begin(node), Index{most_entries});
  }
  [[nodiscard]] YOKE_KERNEL Index column(Index entry) const {
    return order != nullptr ? place_of_row[graph.column_of[entry]] : graph.column_of[entry];
  }
};

/// Writes the rows from `first_row` of the permuted matrix, with their columns ascending.
struct PermuteRows {
  MatrixView<double> given;
  RowOrder order;
  const Index* place_of;
  const Index* all_starts;
  Index first_row;
  Index* unsorted;
  Index* starts;
  Index* column_of;
  double* values;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const Index from = load(given.starts + order.given(first_row + i));
    const Index to = load(all_starts + first_row + i) - load(all_starts + first_row);
    const Index length = load(all_starts + first_row + i + 1) - load(all_starts + first_row + i);
    if (lanes.first()) starts[i + 1] = to + length;
    for (Index k = lanes.index; k < length; k += lanes.count)
      unsorted[to + k] = load(place_of + load_once(given.column_of + from + k));
    lanes.meet();
    const int each = given.block_values();
    for (Index k = lanes.index; k < length; k += lanes.count) {
      const Index column = unsorted[to + k];
      Index entry = to;
      for (Index other = to; other < to + length; ++other)
        entry += unsorted[other] < column ? 1 : 0;
      column_of[entry] = column;
      for (int v = 0; v < each; ++v)
        values[GlobalIndex{entry} * each + v] = load_once(given.block(from + k) + v);
    }
  }
};

}  // namespace yoke
