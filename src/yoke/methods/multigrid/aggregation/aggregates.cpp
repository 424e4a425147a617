#include "yoke/methods/multigrid/aggregation/aggregates.hpp"

#include "yoke/methods/multigrid/aggregation/aggregates_kernels.hpp"
#include "yoke/methods/multigrid/aggregation/roots.hpp"

namespace yoke {
namespace {

Aggregates number_roots(const LayoutPtr& rows, const Roots& roots) {
  const Layout& nodes = *rows;
  std::vector<Buffer<Index>> starts(nodes.parts());
  const std::vector<Index> counts = one_for_each_part(nodes, [&](int p) {
    Device& device = nodes.device(p);
    starts[p] = Buffer<Index>(device, nodes.rows(p) + 1);
    launch(device, nodes.rows(p), CountRoots{roots.turns[p].data(), starts[p].data()});
    return counts_to_starts(device, starts[p]);
  });
  Aggregates numbered{nodes.with_rows(counts), Vector<GlobalIndex>(rows)};
  for_each_row(nodes, [&](int p) {
    return NumberRoots{starts[p].data(), numbered.layout->first(p), numbered.of_node[p]};
  });
  return numbered;
}

/// Two rounds reach every node with a mutually strong connection. The others then join by
/// connections that are strong in their own row only. Where cells grow geometrically, as across a
/// boundary layer, those form long chains, and a node left out would get no coarse correction.
void grow(const StrongConnections& strong, const Roots& roots, bool has_gap_roots,
          Vector<GlobalIndex>& aggregate_of) {
  const Layout& nodes = *strong.pattern.rows;
  const Exchange& columns = *strong.pattern.columns;
  Vector<GlobalIndex> next(strong.pattern.rows);
  const auto join_by = [&](int least) {
    columns.update(aggregate_of);
    return [&, least](int p) { return JoinAggregates{strong[p], least, aggregate_of[p], next[p]}; };
  };
  for (int round = 0; round < 2; ++round) {
    if (round == 0 && !has_gap_roots) {
      columns.update(aggregate_of);
      for_each_row(nodes, [&](int p) {
        return JoinRoots{roots.claims[p], columns.numbering(p), aggregate_of[p], next[p]};
      });
    } else {
      for_each_row(nodes, join_by(StrengthGraph::mutual), strong.lanes);
    }
    std::swap(aggregate_of, next);
  }
  while (total_over_rows(nodes, join_by(1), strong.lanes)[0] > 0) std::swap(aggregate_of, next);
}

template <class T>
StrongConnections mark_strong(const StrengthMatrix<T>& strength, T threshold, Roots& roots) {
  const Matrix<T>& a = strength.matrix;
  Vector<T> strongest(a.rows());
  update_ghosts(strength);
  for_each_row(
      *a.rows(),
      [&](int p) {
        return FindStrongest<T>{view_of(strength, p), strongest[p]};
      },
      a.lanes());
  a.columns()->update(strongest);
  auto weights = a.template entry_buffers<std::uint8_t>();
  for_each_row(
      *a.rows(),
      [&](int p) {
        return MarkStrong<T>{view_of(strength, p), strongest[p],      threshold,
                             a.rows()->first(p),   weights[p].data(), roots.turns[p].data()};
      },
      a.lanes());
  return {*a.pattern(), std::move(weights), a.lanes(8)};
}

}  // namespace

template <class T>
Aggregates aggregate(const StrengthMatrix<T>& strength, AggregationRules rules) {
  const Matrix<T>& a = strength.matrix;
  Roots roots(a.rows());
  const StrongConnections strong = mark_strong<T>(strength, rules.threshold, roots);
  find_roots(strong, rules.fills_gaps, roots);
  Aggregates aggregates = number_roots(a.rows(), roots);
  grow(strong, roots, rules.fills_gaps, aggregates.of_node);
  return aggregates;
}

template Aggregates aggregate(const StrengthMatrix<float>&, AggregationRules);
template Aggregates aggregate(const StrengthMatrix<double>&, AggregationRules);

}  // namespace yoke
