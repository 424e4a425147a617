#pragma once

#include <atomic>
#include <cstring>

#include "yoke/device/kernel.hpp"

namespace yoke {

/// The graph of strong connections, with a weight for each entry, which is zero for a weak one.
/// Else its low bits are the share of the row's strongest, plus `mutual` if it is strong in both
/// rows.
struct StrengthGraph {
  static constexpr int mutual = 128;
  const Index* starts;
  const Index* column_of;
  const std::uint8_t* weights;

  /// Calls visit(column, one if it is mutual and else zero) for this lane's share of a row.
  template <class Visit>
  YOKE_KERNEL void for_each_connection(Index i, Lanes lanes, Visit visit) const {
    // Copies stay in registers across an atomic read.
    const Index* const columns = column_of;
    const std::uint8_t* const of_entries = weights;
    const Index end = load(starts + i + 1);
#ifndef __CUDA_ARCH__
    constexpr GlobalIndex lead = 512;  // Rows are skipped, so a CPU would not prefetch them.
    prefetch(columns + end, lead * sizeof(Index), (lead + 32) * sizeof(Index));
    prefetch(of_entries + end, lead);
#endif
    YOKE_UNROLL_BY_FOUR
    for (Index k = load(starts + i) + lanes.index; k < end; k += lanes.count)
      visit(load(columns + k), load(of_entries + k) / mutual);
  }
};

// A candidate for a root waits for its turn, which is a round of the search. The higher its
// priority, the earlier that is. The other nodes have one of these two in its place.
inline constexpr std::uint8_t turn_out = 0x40;
inline constexpr std::uint8_t turn_root = 0x41;
inline constexpr int last_turn = 3;

/// Each turn has three times the nodes of all before it together.
YOKE_KERNEL std::uint8_t turn_of(GlobalIndex node) {
  const std::uint32_t rank = ~hash_of(node);
  return int{rank >> 26 != 0} + int{rank >> 28 != 0} + int{rank >> 30 != 0};
}

/// The highest claim on a node. A candidate's is its round above its priority, so that old ones
/// need not be withdrawn. A root's is its number, plus the mark of the search that found it.
using Claim = std::uint64_t;
inline constexpr Claim taken_first = Claim{3} << 62;
inline constexpr Claim taken_second = Claim{2} << 62;

YOKE_KERNEL Claim read_claim(Claim* place) {
#ifdef __CUDA_ARCH__
  return *place;
#else
  return std::atomic_ref(*place).load(std::memory_order_relaxed);
#endif
}

YOKE_KERNEL void raise_claim(Claim* place, Claim claim) {
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<unsigned long long*>(place), claim);
#else
  Claim seen = read_claim(place);
  while (seen < claim &&
         !std::atomic_ref(*place).compare_exchange_weak(seen, claim, std::memory_order_relaxed)) {
  }
#endif
}

struct ClearClaims {
  Claim* claims;
  YOKE_KERNEL void operator()(Index i) const { claims[i] = 0; }
};

/// Takes in the claims of other parts on this one's nodes.
struct MergeClaims {
  const Index* nodes;
  const Claim* arrived;
  Claim* claims;
  YOKE_KERNEL void operator()(Index k) const { raise_claim(claims + nodes[k], arrived[k]); }
};

/// One round of a search on one part. Few nodes take part in it, so an item is a group of nodes.
struct RootRound {
  static constexpr int most_grouped = 8;
  StrengthGraph graph;
  Index nodes;
  GlobalIndex first;
  int group;  // One, or `most_grouped`.
  int turn;
  Claim stamp;
  Claim taken;  // A search looks past the nodes that an earlier one has taken.
  std::uint8_t* turns;
  Claim* claims;

  /// Calls visit(node) for the item's candidates whose turn has come.
  template <class Visit>
  YOKE_KERNEL void for_each_candidate(Index item, Lanes lanes, Visit visit) const {
    const Index begin = item * group;
    std::uint32_t due = turns[begin] <= turn ? 1 : 0;
    if (group > 1) {
      // The top bit of each byte, and then those bits side by side.
      constexpr std::uint64_t each_byte = 0x0101010101010101;
      const std::uint64_t sums =
          reinterpret_cast<const Group*>(turns)[item].bytes + (0x7f - turn) * each_byte;
      due = (~sums >> 7 & each_byte) * 0x0102040810204080 >> 56;
      due &= (1U << smaller(group, nodes - begin)) - 1;
    }
    lanes.meet();  // All have read the turns before one writes any.
    for (; due != 0; due &= due - 1) visit(begin + lowest_set_bit(due));
  }

  [[nodiscard]] YOKE_KERNEL Claim claim_of(Index i) const { return stamp | hash_of(first + i); }

  /// The highest claim on i and its mutual neighbours.
  [[nodiscard]] YOKE_KERNEL Claim highest_around(Index i, Lanes lanes) const {
    const Claim ignored = taken == taken_first ? ~Claim{0} : taken_first;
    Claim highest = read_claim(claims + i);
    graph.for_each_connection(i, lanes, [&, claims = claims](Index j, int is_mutual) {
#ifndef __CUDA_ARCH__
      prefetch(claims + j, 512);  // For the rows that follow.
#endif
      const Claim claim = read_claim(claims + j);
      highest = larger(highest, claim & -Claim(is_mutual & int{claim < ignored}));
    });
    return lanes.max(highest);
  }

  YOKE_KERNEL void claim_around(Index i, Lanes lanes, Claim claim) const {
    if (lanes.first()) raise_claim(claims + i, claim);
    graph.for_each_connection(i, lanes, [claim, claims = claims](Index j, int is_mutual) {
      if (is_mutual != 0) raise_claim(claims + j, claim);
    });
  }

 private:
  struct Group {
    std::uint64_t bytes;
  };
};

/// A candidate within two steps of a root is out. Any other claims itself and its neighbours.
struct StakeClaims {
  RootRound round;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    round.for_each_candidate(item, lanes, [&](Index i) {
      if (read_claim(round.claims + i) < round.taken &&
          round.highest_around(i, lanes) < round.taken) {
        round.claim_around(i, lanes, round.claim_of(i));
      } else if (lanes.first()) {
        round.turns[i] = turn_out;
      }
    });
  }
};

/// A candidate whose claims all stand becomes a root. Returns how many have lost one.
struct ChooseRoots {
  RootRound round;

  YOKE_KERNEL Totals<1> operator()(Index item, Lanes lanes) const {
    int losers = 0;
    round.for_each_candidate(item, lanes, [&](Index i) {
      if (round.highest_around(i, lanes) > round.claim_of(i)) return void(++losers);
      round.claim_around(i, lanes, round.taken + (round.first + i));
      if (lanes.first()) round.turns[i] = turn_root;
    });
    return {{lanes.first() ? losers : 0.0}};
  }
};

/// Starts a second search among the nodes that touch no root, in which those with two such
/// neighbours are candidates.
struct FindGaps {
  StrengthGraph graph;
  const Claim* claims;
  GlobalIndex first;
  std::uint8_t* turns;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    if (claims[i] >= taken_first) return;
    int free_neighbours = 0;
    graph.for_each_connection(i, lanes, [&](Index j, int is_mutual) {
      free_neighbours += is_mutual & int{claims[j] < taken_first};
    });
    if (lanes.sum(free_neighbours) >= 2 && lanes.first()) turns[i] = turn_of(first + i);
  }
};

}  // namespace yoke
