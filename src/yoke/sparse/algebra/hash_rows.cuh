#pragma once

#include <algorithm>

#include "yoke/device/cuda_launch.cuh"
#include "yoke/sparse/matrix.hpp"

// A group of lanes gathers each row of the product in a hash table. It takes the entries of a's row
// one at a time and spreads b's row over its lanes, so no two lanes add to one sum at once and the
// bits repeat. A row that overflows its table moves on to a tier of larger ones. Integer
// instructions bound the speed, so the inner loops are kept short and unrolled.
namespace yoke::cuda::hashed {

inline constexpr Index no_column = -1;
inline constexpr int shared_bytes = 48 * 1024;
inline constexpr int largest_shared_table = 2048;

/// A draft counts the rows and computes them at once, each into a place of fixed length.
enum class Pass { count, columns, values, draft };

__host__ __device__ constexpr bool has_counts(Pass pass) {
  return pass == Pass::count || pass == Pass::draft;
}
__host__ __device__ constexpr bool has_sums(Pass pass) {
  return pass == Pass::values || pass == Pass::draft;
}

struct Tier {
  int lanes;
  int capacity;
  Index rows;
  const Index* list = nullptr;  // Null for every `stride`-th row.
  Index stride = 1;
  int draft_length = 0;  // Of each row's place, if this tier makes a draft.

  [[nodiscard]] __host__ __device__ int most_columns() const {
    return draft_length > 0 ? draft_length : capacity - capacity / 4;
  }
};

template <class T>
struct Output {
  Index* starts;
  Index* column_of = nullptr;
  T* values = nullptr;
  bool sorted = false;
  Index* overflow_count = nullptr;  // Null for a sample, whose counts stand side by side.
  Index* overflow_rows = nullptr;
};

template <class T>
struct alignas(16) Four {
  T of[4];
};

/// One lane's view of its group's table, with quadratic probing.
template <Pass pass, class T>
struct Table {
  Index* keys;
  T* sums;
  unsigned last_slot;
  unsigned multiplier;
  int shift;
  int inserted = 0;

  /// The whole warp calls this, and searches in step: lanes that left the loop one by one would
  /// run what follows apart. A lane may have `no_column`.
  template <int Count>
  __device__ __forceinline__ void add(const Index (&columns)[Count], T factor,
                                      const T (&values)[Count]) {
    static_assert(Count <= 2);
    constexpr unsigned slot_bytes = sizeof(Index);
    const auto key_at = [&](unsigned bytes) -> volatile Index& {
      return *reinterpret_cast<Index*>(reinterpret_cast<std::byte*>(keys) + bytes);
    };
    const unsigned last_place = last_slot * slot_bytes;
    unsigned places[Count];
    const auto any_lane = [](const bool(&flags)[Count]) {
      return __any_sync(whole_warp, flags[0] || flags[Count - 1]);
    };
    while (true) {
      Index held[Count];
      bool taken[Count];
#pragma unroll
      for (int c = 0; c < Count; ++c) {
        places[c] = (static_cast<unsigned>(columns[c]) * multiplier >> shift) * slot_bytes;
        held[c] = key_at(places[c]);
        taken[c] = (columns[c] != no_column) & (held[c] != columns[c]) & (held[c] != no_column);
      }
      // Only while counting may the table be full.
#pragma unroll 1
      for (unsigned step = slot_bytes; any_lane(taken) & (!has_counts(pass) || step <= last_place);
           step += slot_bytes) {
#pragma unroll
        for (int c = 0; c < Count; ++c) {
          if (taken[c]) places[c] = (places[c] + step) & last_place;
          held[c] = key_at(places[c]);
          taken[c] = taken[c] & (held[c] != columns[c]) & (held[c] != no_column);
        }
      }
      bool is_new[Count];
#pragma unroll
      for (int c = 0; c < Count; ++c)
        is_new[c] = (columns[c] != no_column) & (held[c] == no_column);
      if (has_counts(pass) && (taken[0] | taken[Count - 1])) inserted = last_slot + 1;
      if (!any_lane(is_new)) break;
        // Atomics would cost a branch each. Of lanes that write one slot, all but one search again.
#pragma unroll
      for (int c = 0; c < Count; ++c) {
        if (is_new[c]) key_at(places[c]) = columns[c];
      }
      __syncwarp();
      bool lost[Count];
#pragma unroll
      for (int c = 0; c < Count; ++c) {
        lost[c] = is_new[c] & (key_at(places[c]) != columns[c]);
        if (has_counts(pass)) inserted += int{is_new[c] & !lost[c]};
      }
      if (!any_lane(lost)) break;
    }
#pragma unroll
    for (int c = 0; c < Count && has_sums(pass); ++c) {
      if (columns[c] != no_column) sums[places[c] / slot_bytes] += factor * values[c];
    }
  }
};

/// Enters the terms of a's entries [begin, end), and returns the number of columns, or stops once
/// they are too many. Loops are uniform over the warp, which keeps its groups in step.
template <int Width, Pass pass, class T>
__device__ __forceinline__ int gather_row(const MatrixView<T>& a, const MatrixView<T>& b,
                                          Index begin, Index end, int most_columns, int lane,
                                          Table<pass, T>& table) {
  // So many rows of b, and so many entries of each for a lane, are read before any is used.
  constexpr int ahead = 4;
  constexpr int chunks = Width > 4 ? 2 : 1;
  constexpr bool has_values = has_sums(pass);
  int count = 0;
  for (Index batch = begin; __any_sync(whole_warp, batch < end); batch += Width) {
    Index own_first = 0;
    Index own_last = 0;
    T own_factor = 0;
    if (batch + lane < end) {
      const Index j = load(a.column_of + batch + lane);
      own_first = load(b.starts + j);
      own_last = load(b.starts + j + 1);
      if (has_values) own_factor = load(a.values + batch + lane);
    }
    const bool has_long_row = __any_sync(whole_warp, own_last - own_first > chunks * Width);
#pragma unroll 1
    for (int step = 0; step < Width; step += ahead) {
      if (Width > ahead && !__any_sync(whole_warp, batch + step < end)) break;
      unsigned first[ahead];
      unsigned last[ahead];
      Index columns[ahead][chunks];
      T values[ahead][chunks];
#pragma unroll
      for (int s = 0; s < ahead; ++s) {
        first[s] = __shfl_sync(whole_warp, own_first, step + s, Width) + unsigned(lane);
        last[s] = __shfl_sync(whole_warp, own_last, step + s, Width);
        const Index* column = b.column_of + first[s];
        const T* value = b.values + first[s];
        asm("" : "+l"(column), "+l"(value));  // Or they are computed again for each load.
#pragma unroll
        for (int c = 0; c < chunks; ++c) {
          const bool is_inside = first[s] + c * Width < last[s];
          columns[s][c] = is_inside ? load(column + c * Width) : no_column;
          values[s][c] = has_values && is_inside ? load(value + c * Width) : 0;
        }
      }
#pragma unroll
      for (int s = 0; s < ahead; ++s) {
        const T factor = has_values ? __shfl_sync(whole_warp, own_factor, step + s, Width) : 0;
        table.add(columns[s], factor, values[s]);
#pragma unroll 1
        for (unsigned e = first[s] + chunks * Width; has_long_row; e += Width) {
          const bool is_inside = e < last[s] && table.inserted <= most_columns;
          if (!__any_sync(whole_warp, is_inside)) break;
          table.add({is_inside ? load(b.column_of + e) : no_column}, factor,
                    {has_values && is_inside ? load(b.values + e) : 0});
        }
        if (has_values) __syncwarp();
      }
      if (has_counts(pass) && Width > ahead) {
        // A full table is slow to search.
        count = Lanes{lane, Width, whole_warp}.sum(table.inserted);
        if (count > most_columns) own_last = end = 0;
      }
    }
    if (has_counts(pass) && Width == ahead) {
      count = Lanes{lane, Width, whole_warp}.sum(table.inserted);
      if (count > most_columns) end = 0;
    }
  }
  return count;
}

/// Moves the table's entries to its front, and from there to the product.
template <int Width, Pass pass, class T>
__device__ __forceinline__ void write_row(const Table<pass, T>& table, int lane, Index start,
                                          bool fits, const Output<T>& out) {
  Index* const keys = table.keys;
  T* const sums = table.sums;
  int count = 0;
  for (unsigned slot = 4 * lane; slot <= table.last_slot; slot += 4 * Width) {
    const auto own_keys = *reinterpret_cast<const Four<Index>*>(keys + slot);
    const auto own_sums =
        has_sums(pass) ? *reinterpret_cast<const Four<T>*>(sums + slot) : Four<T>{};
    int own = 0;
    for (const Index key : own_keys.of) own += key != no_column ? 1 : 0;
    int through = own;
#pragma unroll
    for (int step = 1; step < Width; step *= 2) {
      const int before = __shfl_up_sync(whole_warp, through, step, Width);
      if (lane >= step) through += before;
    }
    int place = count + through - own;
    count += __shfl_sync(whole_warp, through, Width - 1, Width);
    __syncwarp();
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (own_keys.of[k] == no_column) continue;
      if (has_sums(pass)) sums[place] = own_sums.of[k];
      keys[place++] = own_keys.of[k];
    }
  }
  __syncwarp();
  if (!fits) count = 0;
  if (lane < 4) keys[count + lane] = no_column;  // It ranks last.
  __syncwarp();
#pragma unroll 1
  for (int k = lane; k < count; k += Width) {
    const Index key = keys[k];
    int rank = out.sorted ? 0 : k;
    for (int other = 0; out.sorted && other < count; other += 4) {
      const auto others = *reinterpret_cast<const Four<Index>*>(keys + other);
      for (const Index each : others.of) rank += unsigned(each) < unsigned(key) ? 1 : 0;
    }
    out.column_of[start + rank] = key;
    if (has_sums(pass)) out.values[start + rank] = sums[k];
  }
}

/// Neighbouring rows have the same columns, so without a gap their tables would queue for the same
/// banks of shared memory.
template <Pass pass, class T>
__host__ __device__ int bytes_of_table(const Tier& tier) {
  constexpr int slot_bytes = sizeof(Index) + (has_sums(pass) ? sizeof(T) : 0);
  return slot_bytes * tier.capacity + int{sizeof(Index)} * (tier.lanes % warp_size);
}

template <int Width, Pass pass, bool in_shared, class T>
__global__ void __launch_bounds__(block_size) hash_rows(MatrixView<T> a, MatrixView<T> b, Tier tier,
                                                        Output<T> out, std::byte* global_tables) {
  extern __shared__ __align__(16) std::byte shared_tables[];
  const int lane = threadIdx.x % Width;
  const unsigned groups = blockDim.x / Width;
  const unsigned group = threadIdx.x / Width;
  auto* const keys = reinterpret_cast<Index*>(
      in_shared ? shared_tables + group * bytes_of_table<pass, T>(tier)
                : global_tables + std::size_t{blockIdx.x} * bytes_of_table<pass, T>(tier));
  const int shift = __clz(tier.capacity) + 1;
  // With a slot for each column there are no collisions.
  const unsigned multiplier = b.columns <= tier.capacity ? 1U << shift : 0x9e3779b1U;

  for (unsigned first = blockIdx.x * groups; first < unsigned(tier.rows);
       first += gridDim.x * groups) {
    const unsigned item = first + group;
    Index row = -1;
    if (item < unsigned(tier.rows))
      row = tier.list != nullptr ? tier.list[item] : static_cast<Index>(item) * tier.stride;
    Index start = 0;
    Index begin = 0;
    Index end = 0;
    if (row >= 0) {
      begin = load(a.starts + row);
      end = load(a.starts + row + 1);
      if (!has_counts(pass)) {
        start = out.starts[row];
        if (out.starts[row + 1] - start > tier.most_columns()) end = begin;
      }
    }
    Table<pass, T> table{keys, reinterpret_cast<T*>(keys + tier.capacity),
                         unsigned(tier.capacity - 1), multiplier, shift};
    __syncwarp();
    for (int slot = 4 * lane; slot < tier.capacity; slot += 4 * Width) {
      *reinterpret_cast<Four<Index>*>(keys + slot) = {{no_column, no_column, no_column, no_column}};
      if (has_sums(pass)) *reinterpret_cast<Four<T>*>(table.sums + slot) = {};
    }
    __syncwarp();
    const int count = gather_row<Width>(a, b, begin, end, tier.most_columns(), lane, table);
    if constexpr (pass != Pass::count) {
      __syncwarp();
      if (pass == Pass::draft) start = row * tier.draft_length;
      write_row<Width>(table, lane, start, count <= tier.most_columns(), out);
    }
    if (has_counts(pass) && row >= 0 && lane == 0) {
      out.starts[out.overflow_count != nullptr ? row : item] = count;
      if (count > tier.most_columns() && out.overflow_count != nullptr)
        out.overflow_rows[atomicAdd(out.overflow_count, 1)] = row;
    }
    if (in_shared) break;
  }
}

template <Pass pass, class T>
void run_tier(Device& device, MatrixView<T> a, MatrixView<T> b, Tier tier, Output<T> out) {
  const CudaDevice& gpu = as_cuda(device);
  const std::size_t table_bytes = bytes_of_table<pass, T>(tier);
  if (tier.capacity > largest_shared_table) {
    const auto affordable = static_cast<Index>((std::size_t{1} << 28) / table_bytes) + 1;
    const Index blocks = std::min({tier.rows, affordable, 8 * gpu.multiprocessors()});
    const Buffer<std::byte> tables(device, blocks * table_bytes);
    hash_rows<warp_size, pass, false>
        <<<blocks, warp_size, 0, gpu.stream()>>>(a, b, tier, out, tables.data());
  } else {
    int groups = block_size / 2 / tier.lanes;
    while (groups * table_bytes > shared_bytes) groups /= 2;
    const auto kernel = tier.lanes == 4    ? hash_rows<4, pass, true, T>
                        : tier.lanes == 8  ? hash_rows<8, pass, true, T>
                        : tier.lanes == 16 ? hash_rows<16, pass, true, T>
                                           : hash_rows<warp_size, pass, true, T>;
    kernel<<<divide_up(tier.rows, groups), groups * tier.lanes, groups * table_bytes,
             gpu.stream()>>>(a, b, tier, out, nullptr);
  }
  check(cudaGetLastError());
}

}  // namespace yoke::cuda::hashed
