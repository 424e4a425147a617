#include "yoke/methods/multigrid/aggregation/roots.hpp"

namespace yoke {
namespace {

constexpr GlobalIndex least_grouped_lanes = 1 << 20;
// With fewer, a round takes as long as its launches.
constexpr GlobalIndex least_staggered_lanes = 1 << 17;

class RootSearch {
 public:
  RootSearch(const StrongConnections& strong, Roots& roots)
      : strong_(strong),
        roots_(roots),
        nodes_(*strong.pattern.rows),
        columns_(*strong.pattern.columns),
        is_on_gpu_(nodes_.ranks().any(nodes_.device(0).kind() != DeviceKind::cpu)) {
    groups_ = nodes_.with_rows(one_for_each_part(nodes_, [&](int p) {
      return static_cast<Index>(divide_up<GlobalIndex>(nodes_.rows(p), RootRound::most_grouped));
    }));
    for (const int p : nodes_.launch_order()) {
      roots_.claims.ghosts(p, columns_.ghost_count(p));
      launch(nodes_.device(p), columns_.seen(p), ClearClaims{roots_.claims[p]});
    }
  }

  /// The turns before `first_turn` come with it.
  void run(Claim taken, int first_turn) {
    taken_ = taken;
    if (is_on_gpu_ && nodes_.total() * strong_.lanes < least_staggered_lanes)
      first_turn = last_turn;
    const auto choose = [&](int p) { return ChooseRoots{on(p)}; };
    for (int round = first_turn;; ++round) {
      turn_ = smaller(round, last_turn);
      stamp_ += Claim{1} << 32;
      is_grouped_ = gains_by_groups(round);
      const Layout& items = is_grouped_ ? *groups_ : nodes_;
      for_each_row(
          items, [&](int p) { return StakeClaims{on(p)}; }, strong_.lanes);
      share_claims();
      // A count waits for the device, and the first rounds never end a search.
      if (round <= last_turn + 1 || round % 2 == 0) {
        for_each_row(items, choose, strong_.lanes);
      } else if (total_over_rows(items, choose, strong_.lanes)[0] == 0) {
        return share_claims();
      }
    }
  }

 private:
  /// Not if they would leave a GPU idle, or scatter the reads of a round that has most short rows.
  [[nodiscard]] bool gains_by_groups(int round) const {
    const bool is_crowded = round == last_turn - 1 || round == last_turn;
    return !is_on_gpu_ || (nodes_.total() * strong_.lanes > least_grouped_lanes &&
                           !(is_crowded && strong_.lanes <= 2));
  }

  [[nodiscard]] RootRound on(int p) const {
    return {
        strong_[p],      nodes_.rows(p), nodes_.first(p), is_grouped_ ? RootRound::most_grouped : 1,
        turn_,           stamp_,         taken_,          roots_.turns[p].data(),
        roots_.claims[p]};
  }

  /// Claims on ghosts go to their owners, and the highest come back.
  void share_claims() {
    if (!columns_.has_ghosts()) return;
    const Route back = columns_.route().reversed();
    std::vector<Buffer<Claim>> arrived;
    arrived.reserve(nodes_.parts());
    for (int p = 0; p < nodes_.parts(); ++p)
      arrived.emplace_back(nodes_.device(p), back.arriving(p));
    back.send([&](int p) { return roots_.claims[p] + nodes_.rows(p); },
              [&](int p) { return arrived[p].data(); });
    for (const int p : nodes_.launch_order()) {
      launch(nodes_.device(p), back.arriving(p),
             MergeClaims{columns_.sent_rows(p), arrived[p].data(), roots_.claims[p]});
    }
    columns_.update(roots_.claims);
  }

  const StrongConnections& strong_;
  Roots& roots_;
  const Layout& nodes_;
  const Exchange& columns_;
  int turn_ = 0;
  Claim stamp_ = 0;
  Claim taken_ = 0;
  bool is_on_gpu_;
  bool is_grouped_ = false;
  LayoutPtr groups_;
};

}  // namespace

Roots::Roots(const LayoutPtr& nodes) : claims(nodes) {
  for (int p = 0; p < nodes->parts(); ++p)
    turns.emplace_back(nodes->device(p), std::size_t(nodes->rows(p)) + RootRound::most_grouped);
}

void find_roots(const StrongConnections& strong, bool fills_gaps, Roots& roots) {
  RootSearch search(strong, roots);
  search.run(taken_first, 0);
  if (!fills_gaps) return;
  const Layout& nodes = *strong.pattern.rows;
  for_each_row(
      nodes,
      [&](int p) {
        return FindGaps{strong[p], roots.claims[p], nodes.first(p), roots.turns[p].data()};
      },
      strong.lanes);
  search.run(taken_second, 1);
}

}  // namespace yoke
