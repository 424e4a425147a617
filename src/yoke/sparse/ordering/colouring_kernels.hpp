#pragma once

#include "yoke/sparse/structure_kernels.hpp"

namespace yoke {

/// A row's neighbours in one direction, and their colours so far; -1 is none yet.
struct ColouredNeighbours {
  const Index* starts;
  const Index* column_of;
  LocalNumbering numbering;
  const Index* names;  // Null for the rows' global numbers.
  const Index* colour_of;

  [[nodiscard]] YOKE_KERNEL GlobalIndex name_of(Index i) const {
    return names != nullptr ? names[i] : numbering.global(i);
  }

  /// False if a neighbour must choose first. Else marks which of the 64 colours from `lowest` on
  /// the neighbours have.
  YOKE_KERNEL bool survey(Index i, Index lowest, std::uint64_t& taken) const {
    const GlobalIndex own = name_of(i);
    for (Index k = starts[i]; k < starts[i + 1]; ++k) {
      const Index colour = colour_of[column_of[k]];
      if (colour >= lowest && colour < lowest + 64) taken |= std::uint64_t{1} << (colour - lowest);
      if (colour >= 0) continue;
      const GlobalIndex other = name_of(column_of[k]);
      if (hash_of(other) > hash_of(own) || (hash_of(other) == hash_of(own) && other > own)) {
        return false;
      }
    }
    return true;
  }
};

/// One round of Jones and Plassmann, "A parallel graph coloring heuristic".
/// Returns the rows still waiting, and the number of colours.
struct ColourRound {
  ColouredNeighbours in_row;
  ColouredNeighbours in_column;
  Index* next;
  Index* next_copy;

  YOKE_KERNEL Totals<1, 1> operator()(Index i) const {
    Index colour = in_row.colour_of[i];
    for (Index lowest = 0; colour < 0; lowest += 64) {
      std::uint64_t taken = 0;
      if (!in_row.survey(i, lowest, taken) || !in_column.survey(i, lowest, taken)) break;
      for (int bit = 0; bit < 64 && colour < 0; ++bit) {
        if ((taken >> bit & 1U) == 0) colour = lowest + bit;
      }
    }
    next[i] = next_copy[i] = colour;
    return {{colour < 0 ? 1.0 : 0.0, colour + 1.0}};
  }
};

/// Sorts rows by colour, and in each colour the boundary before the interior.
struct KeyByColour {
  InteriorRows rows;
  const Index* colour_of;
  Index* keys;

  YOKE_KERNEL void operator()(Index i) const {
    keys[i] = 2 * colour_of[i] + (rows.is_interior(i) ? 1 : 0);
  }
};

}  // namespace yoke
