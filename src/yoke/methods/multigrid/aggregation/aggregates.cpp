#include "yoke/methods/multigrid/aggregation/aggregates.hpp"

#include "yoke/methods/multigrid/aggregation/aggregates_kernels.hpp"

namespace yoke {
namespace {

using Keys = Vector<std::uint32_t>;

/// The steps of aggregation that need only the graph of strong connections.
class Aggregator {
 public:
  Aggregator(const Pattern& pattern, std::vector<Buffer<std::uint8_t>> weights, int lanes)
      : pattern_(pattern), weights_(std::move(weights)), lanes_(lanes) {}

  /// Rounds of MIS-2, until every node is a root or out. `nearby` is the largest key around each.
  void find_roots(Keys& keys, Keys& nearby) const {
    for (bool roots_exist = false;; roots_exist = true) {
      propagate(keys, nearby);
      const auto choose = [&](int p) {
        return ChooseRoots{graph(p), nearby[p], roots_exist, keys[p]};
      };
      if (total_over_rows(nodes(), choose, lanes_)[0] == 0) return;
    }
  }

  Keys find_roots_in_gaps(const Keys& first_keys, Keys& first_nearby) const {
    propagate(first_keys, first_nearby);
    Keys keys(pattern_.rows);
    Keys nearby(pattern_.rows);
    for_each_row(
        nodes(),
        [&](int p) {
          return FindGaps{graph(p), first_nearby[p], nodes().first(p), keys[p], nearby[p]};
        },
        lanes_);
    find_roots(keys, nearby);
    return keys;
  }

  [[nodiscard]] Aggregates number_roots(const Keys& keys, const Keys& gap_keys) const {
    std::vector<Buffer<Index>> starts(nodes().parts());
    const std::vector<Index> counts = one_for_each_part(nodes(), [&](int p) {
      Device& device = nodes().device(p);
      starts[p] = Buffer<Index>(device, nodes().rows(p) + 1);
      launch(device, nodes().rows(p), CountRoots{keys[p], gap_keys[p], starts[p].data()});
      return counts_to_starts(device, starts[p]);
    });
    Aggregates roots{nodes().with_rows(counts), Vector<GlobalIndex>(pattern_.rows)};
    for_each_row(nodes(), [&](int p) {
      return NumberRoots{starts[p].data(), roots.layout->first(p), roots.of_node[p]};
    });
    return roots;
  }

  /// Two rounds reach every node with a mutually strong connection. The others then join by
  /// connections that are strong in their own row only. Where cells grow geometrically, as across a
  /// boundary layer, those form long chains, and a node left out would get no coarse correction.
  void grow(Vector<GlobalIndex>& aggregate_of) const {
    Vector<GlobalIndex> next(pattern_.rows);
    const auto join_by = [&](int least) {
      pattern_.columns->update(aggregate_of);
      return [&, least](int p) {
        return JoinAggregates{graph(p), least, aggregate_of[p], next[p]};
      };
    };
    for (int round = 0; round < 2; ++round) {
      for_each_row(nodes(), join_by(StrengthGraph::mutual), lanes_);
      std::swap(aggregate_of, next);
    }
    while (total_over_rows(nodes(), join_by(1), lanes_)[0] > 0) std::swap(aggregate_of, next);
  }

 private:
  [[nodiscard]] const Layout& nodes() const { return *pattern_.rows; }
  [[nodiscard]] StrengthGraph graph(int p) const {
    return {pattern_.starts[p].data(), pattern_.column_of[p].data(), weights_[p].data()};
  }

  void propagate(const Keys& keys, Keys& nearby) const {
    pattern_.columns->update(keys);
    for_each_row(
        nodes(),
        [&](int p) {
          return PropagateKeys{graph(p), keys[p], nearby[p]};
        },
        lanes_);
    pattern_.columns->update(nearby);
  }

  const Pattern& pattern_;
  std::vector<Buffer<std::uint8_t>> weights_;
  int lanes_;
};

template <class T>
std::vector<Buffer<std::uint8_t>> mark_strong(const StrengthMatrix<T>& strength, T threshold,
                                              Keys& keys, Keys& nearby) {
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
        return MarkStrong<T>{view_of(strength, p), strongest[p], threshold, a.rows()->first(p),
                             weights[p].data(),    keys[p],      nearby[p]};
      },
      a.lanes(2));
  return weights;
}

}  // namespace

template <class T>
Aggregates aggregate(const StrengthMatrix<T>& strength, AggregationRules rules) {
  const Matrix<T>& a = strength.matrix;
  Keys keys(a.rows());
  Keys nearby(a.rows());
  const Aggregator aggregator(*a.pattern(), mark_strong<T>(strength, rules.threshold, keys, nearby),
                              a.lanes(8));
  aggregator.find_roots(keys, nearby);
  Aggregates aggregates = aggregator.number_roots(
      keys, rules.fills_gaps ? aggregator.find_roots_in_gaps(keys, nearby) : Keys());
  aggregator.grow(aggregates.of_node);
  return aggregates;
}

template Aggregates aggregate(const StrengthMatrix<float>&, AggregationRules);
template Aggregates aggregate(const StrengthMatrix<double>&, AggregationRules);

}  // namespace yoke
