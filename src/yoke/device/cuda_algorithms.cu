#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "yoke/device/algorithms.hpp"
#include "yoke/device/cuda_launch.cuh"

namespace yoke::cuda {
namespace {

struct SumCounts {
  const Index* counts;
  YOKE_KERNEL Totals<1> operator()(Index i) const { return {{static_cast<double>(counts[i])}}; }
};

struct Enumerate {
  Index* numbers;
  YOKE_KERNEL void operator()(Index i) const { numbers[i] = i; }
};

struct FindStarts {
  const Index* sorted;
  Index items;
  Index* starts;
  YOKE_KERNEL void operator()(Index key) const { starts[key] = lower_bound(sorted, 0, items, key); }
};

/// CUB is called once to size its scratch and once to work.
template <class Call>
void with_scratch(Device& device, const Call& call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  const Buffer<std::byte> scratch(device, bytes + 1);
  check(call(scratch.data(), bytes));
}

}  // namespace

GlobalIndex counts_to_starts(Device& device, Index* counts, Index items) {
  const cudaStream_t stream = as_cuda(device).stream();
  // The sum is taken apart from the scan, in which an overflow would go unseen.
  const Buffer<double> total(device, 1);
  cuda::reduce(device, items, SumCounts{counts}, total.data(), 1);
  check(cudaMemsetAsync(counts + items, 0, sizeof(Index), stream));
  with_scratch(device, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, counts, counts, items + 1, stream);
  });
  return static_cast<GlobalIndex>(read_value(device, total.data()));
}

void group_by_key(Device& device, const Index* keys, Index items, Index key_count, Groups& groups) {
  Buffer<Index> first_keys(device, items);
  Buffer<Index> second_keys(device, items);
  Buffer<Index> second_order(device, items);
  cub::DoubleBuffer<Index> sorted(first_keys.data(), second_keys.data());
  cub::DoubleBuffer<Index> order(groups.order.data(), second_order.data());
  if (items > 0) {
    copy_values(device, first_keys.data(), keys, items);
    cuda::launch(device, items, Enumerate{groups.order.data()}, 1);
    const int bits = std::bit_width(static_cast<unsigned>(key_count));
    with_scratch(device, [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, sorted, order, items, 0, bits,
                                             as_cuda(device).stream());
    });
  }
  if (order.selector == 1) std::swap(groups.order, second_order);
  cuda::launch(device, key_count + 1, FindStarts{sorted.Current(), items, groups.starts.data()}, 1);
}

Buffer<GlobalIndex> distinct_rows(Device& device, std::span<const GlobalIndex> rows,
                                  IsOutside is_outside, GlobalIndex total) {
  const cudaStream_t stream = as_cuda(device).stream();
  const Buffer<Index> kept(device, 1);
  const Buffer<GlobalIndex> outside(device, rows.size());
  with_scratch(device, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, rows.data(), outside.data(), kept.data(),
                                 static_cast<Index>(rows.size()), is_outside, stream);
  });
  const Index count = read_value(device, kept.data());
  if (count == 0) return {};

  const Buffer<GlobalIndex> second(device, count);
  cub::DoubleBuffer<GlobalIndex> sorted(outside.data(), second.data());
  const int bits = std::bit_width(static_cast<std::uint64_t>(total));
  with_scratch(device, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, sorted, count, 0, bits, stream);
  });
  with_scratch(device, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::Unique(scratch, bytes, sorted.Current(), sorted.Alternate(),
                                     kept.data(), count, stream);
  });
  Buffer<GlobalIndex> distinct(device, read_value(device, kept.data()));
  copy_values(device, distinct.data(), sorted.Alternate(), distinct.size());
  return distinct;
}

}  // namespace yoke::cuda
