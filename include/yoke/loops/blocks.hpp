// Runs a body on one block of nodes or elements, with the same code on a CPU and on a GPU.
#ifndef YOKE_LOOPS_BLOCKS_HPP
#define YOKE_LOOPS_BLOCKS_HPP

#include <yoke/loops/runtime.hpp>

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#define YOKE_INLINE_BODY __host__ __device__ __forceinline__
#else
#define YOKE_INLINE_BODY __attribute__((always_inline)) inline
#endif

// Before a short loop in a body, YOKE_UNROLL_ALL lets a CPU run several items at once.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define YOKE_UNROLL_ALL _Pragma("unroll")
#define YOKE_NO_CONFLICTS
#else
#ifdef __CUDACC__
#pragma nv_diag_suppress 1675  // nvcc hands the pragmas below to the host's compiler.
#endif
#define YOKE_UNROLL_ALL _Pragma("GCC unroll 32")
#define YOKE_NO_CONFLICTS _Pragma("GCC ivdep")
#endif

namespace yoke::loops::detail {

template <class Value>
struct Components {
  using Type = Value;
  static constexpr int count = 1;
  static YOKE_INLINE_BODY Type& of(Value& value, int /*component*/) { return value; }
};

template <class Part, std::size_t Count>
struct Components<std::array<Part, Count>> {
  using Type = Part;
  static constexpr int count = Count;
  static YOKE_INLINE_BODY Type& of(std::array<Part, Count>& value, int component) {
    return value[component];
  }
};

// One component at a time: a compiler then keeps the value in registers.
template <class Value>
YOKE_INLINE_BODY Value fetch(const void* values, int item) {
  using Of = Components<Value>;
  const auto* numbers = static_cast<const typename Of::Type*>(values);
  Value value{};
  for (int k = 0; k < Of::count; ++k)
    Of::of(value, k) = numbers[std::ptrdiff_t{item} * Of::count + k];
  return value;
}

YOKE_INLINE_BODY double start_of(Access access) {
  return access == Access::min ? HUGE_VAL : access == Access::max ? -HUGE_VAL : 0;
}

/// A NaN wins, so that it cannot hide.
YOKE_INLINE_BODY double combine(Access access, double total, double value) {
  if (access == Access::sum) return total + value;
  const bool stays = access == Access::min ? total <= value : total >= value;
  return stays || std::isnan(total) ? total : value;
}

/// A CPU takes so many items at a time: it fetches their corners' values, runs the body, and adds
/// what they give their nodes. The body's loop then streams, and a compiler vectorises it.
inline constexpr int batch_items = 32;

/// What a thread knows of its block. On a CPU, one thread does all of it.
struct Block {
  const Launch& launch;
  int number;
  int tile;
  int thread;
  int threads;
  void* scratch;
  unsigned char* staged;
  int batch_start;
};

/// Of one argument.
struct Data {
  void* values;
  void* staged;  // A CPU's batch: each number for one item after another.
};

// Each kind of argument is a struct. One is made for each item, and holds the `value` that the
// body sees. `keep` follows the body.
struct Use {
  static constexpr std::size_t scratch_bytes = 0;
  static constexpr std::size_t staged_bytes = 0;
  static constexpr Access access = Access::field;
  YOKE_INLINE_BODY void keep(const Block& /*block*/, Data /*data*/, int /*item*/,
                             double& /*total*/) {}
  static void begin_batch(const Block& /*block*/, Data /*data*/, int /*items*/) {}
  static void end_batch(const Block& /*block*/, Data /*data*/, int /*items*/) {}
  static YOKE_INLINE_BODY void end_block(const Block& /*block*/, Data /*data*/, double /*total*/) {}
};

template <class Value>
struct Reads : Use {
  const Value value;
  YOKE_INLINE_BODY Reads(const Block& /*block*/, Data data, int item)
      : value(fetch<Value>(data.values, item)) {}
};

template <class Value>
struct Writes : Use {
  Value value;
  YOKE_INLINE_BODY Writes(const Block& /*block*/, Data data, int item)
      : value(fetch<Value>(data.values, item)) {}
  YOKE_INLINE_BODY void keep(const Block& /*block*/, Data data, int item, double& /*total*/) {
    using Of = Components<Value>;
    auto* first = static_cast<typename Of::Type*>(data.values) + std::ptrdiff_t{item} * Of::count;
    for (int k = 0; k < Of::count; ++k) first[k] = Of::of(value, k);
  }
};

template <class Value, int Corners>
struct ReadsCorners : Use {
  using Of = Components<Value>;
  static constexpr std::size_t staged_bytes = sizeof(Value) * Corners * batch_items;
  const std::array<Value, Corners> value;

  YOKE_INLINE_BODY ReadsCorners(const Block& block, Data data, int item)
      : value(values_of(block, data, item)) {}

  static void begin_batch(const Block& block, Data data, int items) {
    for (int own = 0; own < items; ++own) {
      auto* staged = static_cast<typename Of::Type*>(data.staged) + own;
      YOKE_UNROLL_ALL
      for (int c = 0; c < Corners; ++c) {
        Value corner = at_corner(block, data, block.batch_start + own, c);
        for (int k = 0; k < Of::count; ++k)
          staged[(c * Of::count + k) * batch_items] = Of::of(corner, k);
      }
    }
  }

 private:
  static YOKE_INLINE_BODY Value at_corner(const Block& block, Data data, int item, int corner) {
    return fetch<Value>(data.values, block.launch.corners[std::ptrdiff_t{item} * Corners + corner]);
  }
  static YOKE_INLINE_BODY std::array<Value, Corners> values_of(const Block& block, Data data,
                                                               int item) {
    std::array<Value, Corners> values{};
#ifdef __CUDA_ARCH__
    YOKE_UNROLL_ALL
    for (int c = 0; c < Corners; ++c) values[c] = at_corner(block, data, item, c);
#else
    const auto* staged =
        static_cast<const typename Of::Type*>(data.staged) + (item - block.batch_start);
    YOKE_UNROLL_ALL
    for (int k = 0; k < Corners * Of::count; ++k)
      Of::of(values[k / Of::count], k % Of::count) = staged[k * batch_items];
#endif
    return values;
  }
};

template <class Row>
struct ReadsTable : Use {
  const Row* const value;
  YOKE_INLINE_BODY ReadsTable(const Block& /*block*/, Data data, int /*item*/)
      : value(static_cast<const Row*>(data.values)) {}
};

struct ReadsPlace : Use {
  const Place value;
  YOKE_INLINE_BODY ReadsPlace(const Block& block, Data /*data*/, int /*item*/)
      : value(block.launch.place) {}
};

/// `data` are the bins, or for `in_slots` the slots of all tiles.
template <class Value, int Corners>
struct SumsIntoCorners : Use {
  static constexpr std::size_t scratch_bytes =
      sizeof(Value) <= most_scratch_value_bytes ? most_tile_slots * sizeof(Value) : 0;
  static constexpr std::size_t staged_bytes = sizeof(Value) * Corners * batch_items;
  using Of = Components<Value>;
  std::array<Value, Corners> value{};

  YOKE_INLINE_BODY SumsIntoCorners(const Block& /*block*/, Data /*data*/, int /*item*/) {}

  YOKE_INLINE_BODY void keep(const Block& block, [[maybe_unused]] Data data, int item,
                             double& /*total*/) {
#ifdef __CUDA_ARCH__
    spread(block, data, item, [&](int c, int k) { return Of::of(value[c], k); });
#else
    auto* staged = static_cast<typename Of::Type*>(data.staged) + (item - block.batch_start);
    YOKE_UNROLL_ALL
    for (int k = 0; k < Corners * Of::count; ++k)
      staged[k * batch_items] = Of::of(value[k / Of::count], k % Of::count);
#endif
  }

  static void end_batch(const Block& block, Data data, int items) {
    for (int own = 0; own < items; ++own) {
      const auto* staged = static_cast<const typename Of::Type*>(data.staged) + own;
      spread(block, data, block.batch_start + own,
             [&](int c, int k) { return staged[(c * Of::count + k) * batch_items]; });
    }
  }

  static YOKE_INLINE_BODY void end_block(const Block& block, Data data, double /*total*/) {
    const Launch& launch = block.launch;
    if (scratch_bytes == 0 || launch.adding != Adding::in_scratch) return;
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
    const auto* slots = static_cast<const typename Of::Type*>(block.scratch);
    const int first_slot = block.tile * launch.block_items * Corners;
    const int first_bin = launch.first_bins[block.tile];
    const int sums = (launch.first_bins[block.tile + 1] - first_bin) * Of::count;
    for (int k = block.thread; k < sums; k += block.threads) {
      const int* range = launch.first_slots + first_bin + k / Of::count;
      const int end = range[1] - first_slot;
      typename Of::Type sum = 0;
      for (int slot = range[0] - first_slot; slot < end; ++slot) {
        sum += slots[slot * Of::count + k % Of::count];
      }
      static_cast<typename Of::Type*>(data.values)[std::ptrdiff_t{first_bin} * Of::count + k] = sum;
    }
  }

 private:
  /// `share(corner, component)` is what the item gives.
  template <class Share>
  static YOKE_INLINE_BODY void spread(const Block& block, Data data, int item, const Share& share) {
    const Launch& launch = block.launch;
    const auto put = [&](void* values, int first, bool adds) {
      YOKE_UNROLL_ALL
      for (int c = 0; c < Corners; ++c) {
        const std::ptrdiff_t target = first + launch.targets[std::ptrdiff_t{item} * Corners + c];
        auto* own = static_cast<typename Of::Type*>(values) + target * Of::count;
        YOKE_UNROLL_ALL
        for (int k = 0; k < Of::count; ++k) own[k] = adds ? own[k] + share(c, k) : share(c, k);
      }
    };
    if (launch.adding == Adding::in_bins) {
      put(data.values,
          launch.first_bins[launch.order != nullptr ? item / launch.block_items : block.tile],
          true);
    } else if (launch.adding == Adding::in_slots) {
      put(data.values, block.tile * launch.block_items * Corners, false);
    } else if constexpr (scratch_bytes > 0) {
      put(block.scratch, 0, false);
    }
  }
};

/// `data` has a number for each block.
template <Access Kind>
struct Reduces : Use {
  static constexpr Access access = Kind;
  double value = start_of(Kind);

  YOKE_INLINE_BODY Reduces(const Block& /*block*/, Data /*data*/, int /*item*/) {}

  YOKE_INLINE_BODY void keep(const Block& block, Data /*data*/, int item, double& total) const {
    if (item < block.launch.counted) total = combine(Kind, total, value);
  }

  static YOKE_INLINE_BODY void end_block(const Block& block, Data data, double total) {
#ifdef __CUDA_ARCH__
    __shared__ double of_warp[most_block_items / 32];
    for (int step = 16; step > 0; step /= 2) {
      total = combine(Kind, total, __shfl_xor_sync(0xffffffffU, total, step));
    }
    __syncthreads();  // An earlier reduction may still be reading them.
    if (block.thread % 32 == 0) of_warp[block.thread / 32] = total;
    __syncthreads();
    if (block.thread != 0) return;
    for (int warp = 1; warp < block.threads / 32; ++warp)
      total = combine(Kind, total, of_warp[warp]);
#endif
    static_cast<double*>(data.values)[block.number] = total;
  }
};

template <class Body, class Positions, class... Uses>
struct Blocks;

template <class Body, std::size_t... Position, class... Uses>
struct Blocks<Body, std::index_sequence<Position...>, Uses...> {
  static constexpr std::size_t scratch_numbers = 1 + (Uses::scratch_bytes + ...) / sizeof(double);

  static constexpr std::size_t staged_bytes = (Uses::staged_bytes + ...);

  static YOKE_INLINE_BODY void run(const Body& body, const Launch& launch, int number, int thread,
                                   int threads, void* scratch) {
    const int tile = launch.tiles != nullptr ? launch.tiles[number] : number;
    Block block{launch, number, tile, thread, threads, scratch, nullptr, 0};
    const int first = tile * launch.block_items;
    const int left = launch.items - first;
    const int items = left < launch.block_items ? left : launch.block_items;
    const auto item_at = [&](int k) {
      return launch.order != nullptr ? launch.order[first + k] : first + k;
    };
    double totals[] = {start_of(Uses::access)...};
#ifdef __CUDA_ARCH__
    if (thread < items) run_item(body, block, item_at(thread), totals);
#else
    alignas(64) unsigned char staged[staged_bytes + 1];
    block.staged = staged;
    const int longest = launch.order != nullptr ? 1 : staged_bytes > 0 ? batch_items : items;
    for (int done = 0; done < items; done += longest) {
      const int count = std::min(longest, items - done);
      const int start = block.batch_start = item_at(done);
      (Uses::begin_batch(block, data_of<Position>(block), count), ...);
      YOKE_NO_CONFLICTS
      for (int item = start; item < start + count; ++item) run_item(body, block, item, totals);
      (Uses::end_batch(block, data_of<Position>(block), count), ...);
    }
#endif
    (Uses::end_block(block, data_of<Position>(block), totals[Position]), ...);
  }

 private:
  template <std::size_t Own>
  static YOKE_INLINE_BODY Data data_of(const Block& block) {
#ifdef __CUDA_ARCH__
    return {block.launch.data[Own], nullptr};
#else
    return {block.launch.data[Own],
            block.staged + ((Position < Own ? Uses::staged_bytes : 0) + ...)};
#endif
  }
  static YOKE_INLINE_BODY void run_item(const Body& body, const Block& block, int item,
                                        double* totals) {
    run_with(body, block, item, totals, Uses(block, data_of<Position>(block), item)...);
  }
  static YOKE_INLINE_BODY void run_with(const Body& body, const Block& block, int item,
                                        double* totals, Uses&&... uses) {
    body(uses.value...);
    (uses.keep(block, data_of<Position>(block), item, totals[Position]), ...);
  }
};

#ifdef __CUDACC__
template <class Run, class Body>
__global__ void __launch_bounds__(most_block_items)
    run_block(const Body body, const Launch launch) {
  __shared__ double scratch[Run::scratch_numbers];
  Run::run(body, launch, blockIdx.x, threadIdx.x, blockDim.x, scratch);
}
#endif

template <class Body, class... Uses>
class LoopOf final : public Loop {
 public:
  explicit LoopOf(Body body) : body_(std::move(body)) {}

  void run_on_host(const Launch& launch, int first_block, int end_block) const override {
#if defined(__x86_64__) && !defined(__AVX2__) && defined(__OPTIMIZE__)
    if (__builtin_cpu_supports("avx2")) return run_with_avx2(launch, first_block, end_block);
#endif
    run_blocks(launch, first_block, end_block);
  }

  const char* queue_on_gpu([[maybe_unused]] const Launch& launch,
                           [[maybe_unused]] void* stream) const override {
#ifdef __CUDACC__
    const int threads = (launch.block_items + 31) / 32 * 32;
    cudaLaunchConfig_t shape{};
    shape.gridDim = launch.blocks;
    shape.blockDim = threads;
    shape.stream = static_cast<cudaStream_t>(stream);
    // CUDA's last error may be that of an earlier call of the user's, so this asks the launch
    // itself.
    const cudaError_t error = cudaLaunchKernelEx(&shape, run_block<Run, Body>, body_, launch);
    if (error != cudaSuccess) cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
#else
    return "it was not compiled by nvcc";
#endif
  }

 private:
  using Run = Blocks<Body, std::index_sequence_for<Uses...>, Uses...>;
  __attribute__((flatten)) void run_blocks(const Launch& launch, int first_block,
                                           int end_block) const {
    // Copies, which no store of the loop can change.
    const Body body = body_;
    const Launch own = launch;
    alignas(double) unsigned char scratch[Run::scratch_numbers * sizeof(double)];
    for (int block = first_block; block < end_block; ++block)
      Run::run(body, own, block, 0, 1, scratch);
  }
#if defined(__x86_64__) && !defined(__AVX2__) && defined(__OPTIMIZE__)
  // With no fused multiply-add, so that the bits are the same on every CPU.
  __attribute__((flatten, target("avx2"))) void run_with_avx2(const Launch& launch, int first_block,
                                                              int end_block) const {
    run_blocks(launch, first_block, end_block);
  }
#endif

  Body body_;
};

}  // namespace yoke::loops::detail

#endif
