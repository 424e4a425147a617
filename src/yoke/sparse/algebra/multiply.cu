#include <vector>

#include "yoke/device/cuda_launch.cuh"
#include "yoke/sparse/algebra/multiply.hpp"
#include "yoke/sparse/block_shape.hpp"

// A group of lanes gathers each row of the product in a hash table. It takes the entries of a's row
// one at a time and spreads b's row over its lanes, so no two lanes add to one sum at once and the
// bits repeat. A row that overflows its table moves on to a tier of larger ones.
namespace yoke::cuda {
namespace {

constexpr Index no_column = -1;
constexpr int shared_bytes = 48 * 1024;
constexpr int largest_shared_table = 4096;

enum class Pass { count, columns, values };

struct Tier {
  int lanes;
  int capacity;
  Index rows;
  const Index* list;  // Null for all rows.

  [[nodiscard]] __host__ __device__ int most_columns() const { return capacity - capacity / 4; }
};

template <class T>
struct Output {
  Index* starts;
  Index* column_of;
  T* values;
  bool sorted;
  Index* overflow_count;
  Index* overflow_rows;
};

/// Returns the column's slot, or -1 if the table is full.
__device__ inline int insert(Index* keys, int capacity, Index column, int& inserted) {
  int slot = __umulhi(static_cast<unsigned>(column) * 0x9e3779b1U, capacity);
  for (int probes = 0; probes < capacity; ++probes, slot = (slot + 1) & (capacity - 1)) {
    Index held = *static_cast<volatile Index*>(keys + slot);
    if (held == no_column) {
      held = atomicCAS(keys + slot, no_column, column);
      inserted += held == no_column ? 1 : 0;
    }
    if (held == column || held == no_column) return slot;
  }
  return -1;
}

/// Enters the terms of a's entries [begin, end), and returns the number of columns, or stops once
/// they are too many. Loops are uniform over the warp, which keeps its groups in step.
template <Pass pass, class T>
__device__ int gather_row(const MatrixView<T>& a, const MatrixView<T>& b, Index begin, Index end,
                          const Tier& tier, int lane, Index* keys, T* sums) {
  int inserted = 0;
  int count = 0;
  for (Index batch = begin; __any_sync(whole_warp, batch < end); batch += tier.lanes) {
    Index own_first = 0;
    Index own_last = 0;
    T own_factor = 0;
    if (batch + lane < end) {
      const Index j = load(a.column_of + batch + lane);
      own_first = load(b.starts + j);
      own_last = load(b.starts + j + 1);
      if (pass == Pass::values) own_factor = load(a.values + batch + lane);
    }
    // Each step's first term is read one step ahead.
    Index next = 0;
    Index next_last = 0;
    Index next_column = 0;
    T next_value = 0;
    const auto read_ahead = [&](int step) {
      next = __shfl_sync(whole_warp, own_first, step, tier.lanes) + lane;
      next_last = __shfl_sync(whole_warp, own_last, step, tier.lanes);
      if (next < next_last && step < tier.lanes) {
        next_column = load(b.column_of + next);
        if (pass == Pass::values) next_value = load(b.values + next);
      }
    };
    read_ahead(0);
    for (int step = 0; step < tier.lanes && __any_sync(whole_warp, batch + step < end); ++step) {
      Index e = next;
      const Index last = next_last;
      Index column = next_column;
      T value = next_value;
      read_ahead(step + 1);
      const T factor = __shfl_sync(whole_warp, own_factor, step, tier.lanes);
      while (e < last) {
        const int slot = insert(keys, tier.capacity, column, inserted);
        if (pass == Pass::values) sums[slot] += factor * value;
        e = slot < 0 ? last : e + tier.lanes;
        if (e >= last) break;
        column = load(b.column_of + e);
        if (pass == Pass::values) value = load(b.values + e);
      }
      __syncwarp();
    }
    if (pass == Pass::count) {
      count = Lanes{lane, tier.lanes, whole_warp}.sum(inserted);
      if (count > tier.most_columns()) end = batch;
    }
  }
  return count;
}

/// Moves the table's entries to its front, and from there to the product.
template <Pass pass, class T>
__device__ void write_row(const Tier& tier, const Lanes& lanes, Index* keys, T* sums, Index start,
                          const Output<T>& out) {
  const unsigned before = lanes.mask & ((1U << threadIdx.x % warp_size) - 1);
  int count = 0;
  for (int slot = lanes.index; slot < tier.capacity; slot += lanes.count) {
    const Index key = keys[slot];
    const T sum = pass == Pass::values ? sums[slot] : 0;
    const unsigned used = __ballot_sync(whole_warp, key != no_column);
    __syncwarp();
    if (key != no_column) {
      keys[count + __popc(used & before)] = key;
      if (pass == Pass::values) sums[count + __popc(used & before)] = sum;
    }
    count += __popc(used & lanes.mask);
  }
  __syncwarp();
  for (int k = lanes.index; k < count; k += lanes.count) {
    const Index key = keys[k];
    int rank = k;
    if (out.sorted) {
      rank = 0;
      for (int other = 0; other < count; ++other) rank += keys[other] < key ? 1 : 0;
    }
    out.column_of[start + rank] = key;
    if (pass == Pass::values) out.values[start + rank] = sums[k];
  }
}

template <Pass pass, class T>
constexpr std::size_t slot_bytes = sizeof(Index) + (pass == Pass::values ? sizeof(T) : 0);

template <Pass pass, bool in_shared, class T>
__global__ void __launch_bounds__(block_size) hash_rows(MatrixView<T> a, MatrixView<T> b, Tier tier,
                                                        Output<T> out, std::byte* global_tables) {
  extern __shared__ __align__(8) std::byte shared_tables[];
  const Lanes lanes = own_lanes(lowest_set_bit(tier.lanes));
  const int groups = blockDim.x / tier.lanes;
  const int group = threadIdx.x / tier.lanes;
  const std::size_t table_bytes = slot_bytes<pass, T> * tier.capacity;
  auto* keys = reinterpret_cast<Index*>(
      in_shared ? shared_tables + group * static_cast<int>(table_bytes)
                : global_tables + (blockIdx.x * groups + group) * table_bytes);
  T* sums = reinterpret_cast<T*>(keys + tier.capacity);

  for (GlobalIndex item = GlobalIndex{blockIdx.x} * groups + group;
       __any_sync(whole_warp, item < tier.rows); item += GlobalIndex{gridDim.x} * groups) {
    Index row = -1;
    if (item < tier.rows) row = tier.list != nullptr ? tier.list[item] : static_cast<Index>(item);
    Index start = 0;
    if (pass != Pass::count && row >= 0) {
      start = out.starts[row];
      if (out.starts[row + 1] - start > tier.most_columns()) row = -1;
    }
    const Index begin = row >= 0 ? a.starts[row] : 0;
    const Index end = row >= 0 ? a.starts[row + 1] : 0;
    __syncwarp();
    for (int slot = lanes.index; slot < tier.capacity; slot += lanes.count) {
      keys[slot] = no_column;
      if (pass == Pass::values) sums[slot] = 0;
    }
    __syncwarp();
    const int count = gather_row<pass>(a, b, begin, end, tier, lanes.index, keys, sums);
    if constexpr (pass != Pass::count) {
      write_row<pass>(tier, lanes, keys, sums, start, out);
    } else if (row >= 0 && lanes.first()) {
      out.starts[row] = count;
      if (count > tier.most_columns()) out.overflow_rows[atomicAdd(out.overflow_count, 1)] = row;
    }
  }
}

template <Pass pass, class T>
void run_tier(Device& device, MatrixView<T> a, MatrixView<T> b, Tier tier, Output<T> out) {
  const CudaDevice& gpu = as_cuda(device);
  const std::size_t table_bytes = slot_bytes<pass, T> * tier.capacity;
  if (tier.capacity > largest_shared_table) {
    const auto affordable = static_cast<Index>((std::size_t{1} << 28) / table_bytes) + 1;
    const Index blocks = std::min({tier.rows, affordable, 8 * gpu.multiprocessors()});
    const Buffer<std::byte> tables(device, blocks * table_bytes);
    hash_rows<pass, false><<<blocks, warp_size, 0, gpu.stream()>>>(a, b, tier, out, tables.data());
  } else {
    int groups = block_size / 2 / tier.lanes;
    while (groups * table_bytes > shared_bytes) groups /= 2;
    hash_rows<pass, true>
        <<<divide_up(tier.rows, groups), groups * tier.lanes, groups * table_bytes, gpu.stream()>>>(
            a, b, tier, out, nullptr);
  }
  check(cudaGetLastError());
}

/// Each lane owns one block of the product, and looks for its column in the rows of b.
template <class T, class Shape>
struct MultiplyBlocks {
  MatrixView<T> a;
  MatrixView<T> b;
  Shape shape;
  Output<T> out;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const int size = shape.rows * shape.columns;
    for (Index e = out.starts[i] + lanes.index; e < out.starts[i + 1]; e += lanes.count) {
      T sum[Shape::most_values] = {};
      const Index column = out.column_of[e];
      for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
        const Index found = b.find(a.column_of[k], column);
        if (found >= 0) add_product(shape, a.block(k), b.block(found), sum);
      }
      YOKE_UNROLL
      for (int v = 0; v < size; ++v) out.values[GlobalIndex{e} * size + v] = sum[v];
    }
  }
};

int lanes_for(GlobalIndex entries, GlobalIndex rows) {
  int lanes = 4;
  while (lanes < warp_size && lanes * rows < entries) lanes *= 2;
  return lanes;
}

}  // namespace

template <class T>
MatrixPart<T> multiply(Device& device, MatrixView<T> a, MatrixView<T> b, ColumnOrder order,
                       double spare) {
  Buffer<Index> counts(device, a.rows + 1);
  const Buffer<Index> overflow_count(device, 1);
  std::vector<Buffer<Index>> lists;
  std::vector<Tier> tiers;
  const int lanes = lanes_for(b.entries, b.rows);
  for (Tier tier{lanes, 8 * lanes, a.rows, nullptr}; tier.rows > 0;) {
    tiers.push_back(tier);
    Index* overflow = lists.emplace_back(device, tier.rows).data();
    check(cudaMemsetAsync(overflow_count.data(), 0, sizeof(Index), as_cuda(device).stream()));
    run_tier<Pass::count, T>(
        device, a, b, tier,
        {counts.data(), nullptr, nullptr, false, overflow_count.data(), overflow});
    const int capacity = 4 * tier.capacity;
    tier = {std::clamp(capacity / 16, lanes, warp_size), capacity,
            read_value(device, overflow_count.data()), overflow};
  }

  const int block_values = a.block_rows * b.block_columns;
  const bool scalar = block_values * a.block_columns == 1;
  MatrixPart<T> c = allocate_rows<T>(device, std::move(counts), block_values, spare);
  const Output<T> out{c.starts.data(), c.column_of.data(),
                      c.values.data(), !scalar || order == ColumnOrder::ascending,
                      nullptr,         nullptr};
  for (const Tier& tier : tiers) {
    scalar ? run_tier<Pass::values>(device, a, b, tier, out)
           : run_tier<Pass::columns>(device, a, b, tier, out);
  }
  if (scalar || a.rows == 0) return c;
  with_shape({a.block_rows, a.block_columns, b.block_columns}, [&](auto shape) {
    cuda::launch(device, a.rows, MultiplyBlocks<T, decltype(shape)>{a, b, shape, out},
                 lanes_for(c.column_of.size(), a.rows));
  });
  return c;
}

template MatrixPart<float> multiply(Device&, MatrixView<float>, MatrixView<float>, ColumnOrder,
                                    double);
template MatrixPart<double> multiply(Device&, MatrixView<double>, MatrixView<double>, ColumnOrder,
                                     double);

}  // namespace yoke::cuda
