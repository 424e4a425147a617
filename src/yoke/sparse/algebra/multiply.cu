#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "yoke/sparse/algebra/hash_rows.cuh"
#include "yoke/sparse/algebra/multiply.hpp"
#include "yoke/sparse/block_shape.hpp"

namespace yoke::cuda {
namespace {

using hashed::largest_shared_table;
using hashed::Output;
using hashed::Pass;
using hashed::run_tier;
using hashed::Tier;

/// Closes the gaps between the rows of a draft. Those that did not fit are left to a later tier.
template <class T>
struct CopyDraft {
  const Index* draft_columns;
  const T* draft_values;
  int length;
  Output<T> out;

  __device__ void operator()(Index i, Lanes lanes) const {
    const Index start = out.starts[i];
    const Index count = out.starts[i + 1] - start;
#pragma unroll 4
    for (Index k = lanes.index; k < count && count <= length; k += lanes.count) {
      out.column_of[start + k] = load_once(draft_columns + i * length + k);
      out.values[start + k] = load_once(draft_values + i * length + k);
    }
  }
};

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

struct Forecast {
  int capacity;  // Of a table for nearly all rows, whose search is the quicker the emptier it is.
  int longest;   // Of nearly all rows.
};

template <class T>
Forecast forecast_rows(Device& device, MatrixView<T> a, MatrixView<T> b) {
  constexpr Index samples = 512;
  constexpr double least_room = 1.34;  // What `most_columns` needs.
  const auto with_slots = [](double slots) {
    const auto capacity =
        static_cast<int>(std::bit_ceil(std::clamp<unsigned>(slots, 32, largest_shared_table)));
    return Forecast{capacity, capacity - capacity / 4};
  };
  const double terms = (1.0 * a.entries / (1 + a.rows)) * b.entries / (1 + b.rows);
  // Few rows take as long as the longest does, and so would a sample.
  if (a.rows < 32 * samples) return with_slots(std::min(4 * terms, least_room * b.columns));
  if (terms * a.rows < 1e7) return with_slots(8 * std::sqrt(terms));
  const Readback<Index> counts(device, samples);
  run_tier<Pass::count, T>(
      device, a, b, {warp_size, largest_shared_table, samples, nullptr, (a.rows / samples - 1) | 1},
      {counts.data()});
  std::vector<Index> found = counts.to_host();
  const auto of_rank = [&](Index rank) {
    std::ranges::nth_element(found, found.begin() + rank);
    return found[rank];
  };
  const Index usual = of_rank(samples - samples / 64);
  Forecast forecast = with_slots(std::max(least_room * usual, 2.5 * of_rank(samples / 2)));
  forecast.longest = std::min(forecast.longest, usual + usual / 4);
  return forecast;
}

/// A draft saves the count. It pays where many terms fall together, and may take about the memory
/// of the larger factor.
template <class T>
bool gains_by_draft(Device& device, MatrixView<T> a, MatrixView<T> b, double entries) {
  constexpr double few_entries = 4e6;
  if (a.block_values() * b.block_columns > 1) return false;
  if (entries < few_entries) return true;
  const double terms = 1.0 * a.entries * b.entries / (1 + b.rows);
  return entries < terms / 2 && entries < std::max(a.entries, b.entries) &&
         4 * entries * (sizeof(T) + sizeof(Index)) < device.available_bytes();
}

}  // namespace

template <class T>
MatrixPart<T> multiply(Device& device, MatrixView<T> a, MatrixView<T> b, ColumnOrder order,
                       double spare) {
  const bool scalar = a.block_values() * b.block_columns == 1;
  const bool sorted = !scalar || order == ColumnOrder::ascending;
  const int least_lanes =
      b.entries > 4 * GlobalIndex{b.rows}
          ? std::max(8, lanes_for(7 * GlobalIndex{b.entries}, 10 * GlobalIndex{b.rows}))
          : 4;
  const Forecast forecast = forecast_rows(device, a, b);
  const int draft_length =
      gains_by_draft(device, a, b, 1.0 * forecast.longest * a.rows) ? forecast.longest : 0;
  const Buffer<Index> draft_columns(device, std::size_t(draft_length) * a.rows);
  const Buffer<T> draft_values(device, draft_columns.size());
  Buffer<Index> counts(device, a.rows + 1);
  const Buffer<Index> overflow_count(device, 1);
  std::vector<Buffer<Index>> lists;
  std::vector<Tier> tiers;
  for (Tier tier{0, forecast.capacity, a.rows, nullptr, 1, draft_length}; tier.rows > 0;) {
    // A warp's tables must leave room for many warps.
    tier.lanes = std::clamp(tier.capacity / 32, least_lanes, warp_size);
    tier.capacity = std::max(tier.capacity, 4 * tier.lanes);
    Index* overflow = lists.emplace_back(device, tier.rows).data();
    check(cudaMemsetAsync(overflow_count.data(), 0, sizeof(Index), as_cuda(device).stream()));
    const Output<T> out{counts.data(), draft_columns.data(),  draft_values.data(),
                        sorted,        overflow_count.data(), overflow};
    if (tier.draft_length > 0) {
      run_tier<Pass::draft, T>(device, a, b, tier, out);
    } else {
      run_tier<Pass::count, T>(device, a, b, tiers.emplace_back(tier), out);
    }
    const int wider = tier.capacity < largest_shared_table
                          ? std::min(4 * tier.capacity, largest_shared_table)
                          : 4 * tier.capacity;
    tier = {0, wider, read_value(device, overflow_count.data()), overflow};
  }

  MatrixPart<T> c =
      allocate_rows<T>(device, std::move(counts), a.block_rows * b.block_columns, spare);
  const Output<T> out{c.starts.data(), c.column_of.data(), c.values.data(), sorted};
  if (draft_columns.size() > 0) {
    cuda::launch(device, a.rows,
                 CopyDraft<T>{draft_columns.data(), draft_values.data(), draft_length, out},
                 lanes_for(c.column_of.size() / 2, a.rows));
  }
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
