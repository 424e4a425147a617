#pragma once

#include "yoke/methods/split/role.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

struct FlagMembers {
  const RowRole* roles;
  unsigned wanted;  // A bit for each role.
  Index* flags;

  YOKE_KERNEL void operator()(Index i) const {
    flags[i] = static_cast<Index>((wanted >> static_cast<unsigned>(roles[i])) & 1U);
  }
};

/// Lists the members, and gives each row its global number in the field, or -1.
struct NumberMembers {
  const Index* starts;
  GlobalIndex first;
  Index* row_at;
  GlobalIndex* numbers;

  YOKE_KERNEL void operator()(Index i) const {
    const bool is_member = starts[i + 1] > starts[i];
    if (is_member) row_at[starts[i]] = i;
    numbers[i] = is_member ? first + starts[i] : -1;
  }
};

struct PlaceMembers {
  const GlobalIndex* numbers;
  LocalNumbering field;
  Index* place_of;

  YOKE_KERNEL void operator()(Index j) const {
    place_of[j] = numbers[j] < 0 ? -1 : field.local(numbers[j]);
  }
};

struct GatherField {
  const Index* row_at;
  const double* factors;
  const double* whole;
  double* own;

  YOKE_KERNEL void operator()(Index i) const {
    own[i] = factors != nullptr ? factors[i] * whole[row_at[i]] : whole[row_at[i]];
  }
};

struct ScatterField {
  const Index* row_at;
  const double* own;
  double* whole;

  YOKE_KERNEL void operator()(Index i) const { whole[row_at[i]] = own[i]; }
};

/// Writes a row of a block, as a `BlockChoice` says. A first pass, without `values`, counts its
/// entries.
struct CopyRowOfBlock {
  MatrixView<double> a;
  const Index* row_at;
  const Index* place_of;
  const double* factors;
  bool keeps_zeros;
  bool has_identity;
  Index* starts;
  Index* column_of = nullptr;
  double* values = nullptr;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index i = row_at != nullptr ? row_at[item] : item;
    const Index first = values != nullptr ? starts[item] : 0;
    const bool is_unit = has_identity && place_of[i] >= 0;
    if (is_unit && lanes.first()) write(first, place_of[i], 1);
    const Index count = is_unit ? 1 : copy(i, first, lanes);
    if (values == nullptr && lanes.first()) starts[item] = count;
  }

  [[nodiscard]] YOKE_KERNEL Index copy(Index i, Index first, Lanes lanes) const {
    const double factor = factors != nullptr ? factors[i] : 1;
    const Index end = a.starts[i + 1];
    Index count = 0;
    for (Index begin = a.starts[i]; begin < end; begin += lanes.count) {
      const Index k = begin + lanes.index;
      const Index column = k >= end              ? -1
                           : place_of != nullptr ? place_of[a.column_of[k]]
                                                 : a.column_of[k];
      const bool is_kept = column >= 0 && (keeps_zeros || factor * a.values[k] != 0);
      // Each lane learns which lanes keep their entry, so that the entries stay in order.
      const unsigned kept = lanes.sum(is_kept ? 1U << lanes.index : 0U);
      if (is_kept) {
        write(first + count + count_bits(kept & ((1U << lanes.index) - 1)), column,
              factor * a.values[k]);
      }
      count += lanes.count > 1 ? count_bits(kept) : int{is_kept};
    }
    return count;
  }

  YOKE_KERNEL void write(Index k, Index column, double value) const {
    if (values != nullptr) column_of[k] = column, values[k] = value;
  }

  static YOKE_KERNEL int count_bits(unsigned bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
  }
};

}  // namespace yoke
