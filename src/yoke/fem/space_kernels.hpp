#pragma once

#include "yoke/fem/selection.hpp"
#include "yoke/fem/space.hpp"

namespace yoke {

/// All cells of some patches.
struct PatchCells {
  const Patch* patches;
  ByShape<LatticeCell> cells;
  Index count;
  const Index* chosen;
  const Index* starts;

  YOKE_KERNEL FineCell operator[](Index k) const {
    const Index place = lower_bound(starts, 0, count + 1, k + 1) - 1;
    return {chosen[place], cells[patches[chosen[place]].shape][k - starts[place]]};
  }
};

struct TouchesRows {
  PatchCells candidates;
  NumberingView numbering;
  LocalNumbering rows;

  YOKE_KERNEL bool operator()(Index k) const {
    const FineCell cell = candidates[k];
    for (int node = 0; node < numbering.basis(cell).size; ++node) {
      if (rows.local(numbering.unknown(cell, node)) >= 0) return true;
    }
    return false;
  }
};

struct ListCells {
  PatchCells candidates;
  const Index* chosen;  // Null for all.
  FineCell* cells;
  YOKE_KERNEL void operator()(Index k) const {
    cells[k] = candidates[chosen != nullptr ? chosen[k] : k];
  }
};

/// Returns the number of solids.
struct MeasureCells {
  NumberingView numbering;
  const FineCell* cells;
  Index solid_patches;
  Index* sizes;

  YOKE_KERNEL Totals<1> operator()(Index k) const {
    sizes[k] = numbering.basis(cells[k]).size;
    return {{cells[k].patch < solid_patches ? 1.0 : 0.0}};
  }
};

struct NumberUnknowns {
  NumberingView numbering;
  const FineCell* cells;
  const Index* starts;
  Index* unknowns;

  YOKE_KERNEL void operator()(Index c, Lanes lanes) const {
    const FineCell cell = cells[c];
    const Index start = starts[c];
    for (int node = lanes.index; node < starts[c + 1] - start; node += lanes.count) {
      unknowns[start + node] = numbering.unknown(cell, node);
    }
  }
};

struct FindFlips {
  NumberingView numbering;
  const FineCell* cells;
  std::uint16_t* flips;
  YOKE_KERNEL void operator()(Index c) const { flips[c] = numbering.flips(cells[c]); }
};

/// Also gives each its row as a key, or one past the rows if it is not the part's own.
struct LocaliseUnknowns {
  LocalNumbering numbering;
  Index* unknowns;
  Index* keys;

  YOKE_KERNEL void operator()(Index k) const {
    const Index local = unknowns[k] = numbering.local(unknowns[k]);
    keys[k] = local >= 0 && local < numbering.own ? local : numbering.own;
  }
};

struct LocateRows {
  SpaceView space;
  std::array<double*, 3> axes;

  YOKE_KERNEL void operator()(Index row) const {
    const Position place = space.position(row);
    for (int d = 0; d < space.numbering.domain.dimension; ++d) axes[d][row] = place[d];
  }
};

struct PlaceOfRow {
  SpaceView space;
  Index row;

  YOKE_KERNEL Totals<3> operator()(Index /*item*/) const {
    const Position place = space.position(row);
    return {{place[0], place[1], place[2]}};
  }
};

}  // namespace yoke
