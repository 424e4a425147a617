#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "yoke/core/index.hpp"
#include "yoke/core/portable.hpp"

// What a kernel may use. A kernel is a named functor of plain values and device pointers, called
// as kernel(item) or kernel(item, lanes). Items run in any order. If the kernel has a member
// `prepare`, each thread calls it on its own copy first.

namespace yoke {

template <class T>
YOKE_KERNEL T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
YOKE_KERNEL T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
YOKE_KERNEL T divide_up(T a, T b) {
  return (a + b - 1) / b;
}

/// For bits that are not all zero. In a kernel, nvcc takes std::countr_zero and gets it wrong.
YOKE_KERNEL int lowest_set_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

YOKE_KERNEL int count_set_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// Reads memory that no item of this kernel writes.
template <class T>
YOKE_KERNEL T load(const T* place) {
#ifdef __CUDA_ARCH__
  return __ldg(place);
#else
  return *place;
#endif
}

/// As `load`, for memory that is read once and so should not crowd the caches.
template <class T>
YOKE_KERNEL T load_once(const T* place) {
#ifdef __CUDA_ARCH__
  return __ldcs(place);
#else
  return *place;
#endif
}

/// Asks for the line of the cache at an address, which will soon be read. It need not exist.
YOKE_KERNEL void prefetch(const void* base, GlobalIndex bytes) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(base) + bytes;
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
  __builtin_prefetch(reinterpret_cast<void*>(address));
#endif
}

/// The same for the bytes [begin, end) from it.
YOKE_KERNEL void prefetch(const void* base, GlobalIndex begin, GlobalIndex end) {
#ifdef __CUDA_ARCH__
  constexpr int line = 128;
#else
  constexpr int line = 64;
#endif
  for (GlobalIndex bytes = begin; bytes < end; bytes += line) prefetch(base, bytes);
}

/// The threads that share one item: up to a warp on a GPU, and always one on a CPU.
/// Every lane of an item must reach each call of its members, and gets the same result.
struct Lanes {
  int index = 0;
  int count = 1;
  unsigned mask = 1;

  [[nodiscard]] YOKE_KERNEL bool first() const { return index == 0; }

  /// What the item's lanes wrote before this, all of them see after it.
  YOKE_KERNEL void meet() const {
#ifdef __CUDA_ARCH__
    __syncwarp(mask);
#endif
  }

  /// A bit for each lane that says yes.
  [[nodiscard]] YOKE_KERNEL std::uint32_t votes(bool is_yes) const {
#ifdef __CUDA_ARCH__
    return (__ballot_sync(mask, is_yes) & mask) >> lowest_set_bit(mask);
#else
    return is_yes ? 1 : 0;
#endif
  }

  template <class T>
  [[nodiscard]] YOKE_KERNEL T sum(T value) const {
    for (int step = count / 2; step > 0; step /= 2) value += partner(value, step);
    return value;
  }
  template <class T>
  [[nodiscard]] YOKE_KERNEL T max(T value) const {
    for (int step = count / 2; step > 0; step /= 2) value = larger(value, partner(value, step));
    return value;
  }
  template <class T>
  [[nodiscard]] YOKE_KERNEL T min(T value) const {
    for (int step = count / 2; step > 0; step /= 2) value = smaller(value, partner(value, step));
    return value;
  }

 private:
  template <class T>
  [[nodiscard]] YOKE_KERNEL T partner(T value, [[maybe_unused]] int step) const {
#ifdef __CUDA_ARCH__
    return __shfl_xor_sync(mask, value, step);
#else
    return value;
#endif
  }
};

/// What a reducing kernel returns from each lane: sums, then maxima of numbers not below zero.
template <int Sums, int Maxima = 0>
struct Totals {
  static constexpr int sums = Sums;
  static constexpr int count = Sums + Maxima;
  double value[count] = {};

  YOKE_KERNEL double operator[](int k) const { return value[k]; }
  YOKE_KERNEL void add(const Totals& other) {
    YOKE_UNROLL
    for (int k = 0; k < count; ++k) {
      value[k] = k < Sums ? value[k] + other[k] : larger(value[k], other[k]);
    }
  }
};

/// Scrambles a number. Numbers below 2^32 keep distinct hashes.
YOKE_KERNEL std::uint32_t hash_of(GlobalIndex number) {
  auto bits = static_cast<std::uint32_t>(number) + 0x9e3779b9U * std::uint32_t(1 + (number >> 32));
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16);
}

/// A number in [-1, 1) that looks random.
YOKE_KERNEL double noise_of(GlobalIndex number) { return hash_of(number) * 0x1p-31 - 1; }

/// The first of the ascending `values[begin, end)` that is not below `wanted`, or `end`.
template <class T>
YOKE_KERNEL Index lower_bound(const T* values, Index begin, Index end, T wanted) {
  while (begin < end) {
    const Index middle = begin + (end - begin) / 2;
    if (values[middle] < wanted) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

template <class Kernel>
concept UsesLanes = requires(Kernel kernel) {
  kernel(Index{}, Lanes{});
};

template <class Kernel>
concept Prepares = requires(Kernel kernel) {
  kernel.prepare();
};

template <class Kernel>
YOKE_KERNEL auto run_item(const Kernel& kernel, Index item, [[maybe_unused]] Lanes lanes) {
  if constexpr (UsesLanes<Kernel>) {
    return kernel(item, lanes);
  } else {
    return kernel(item);
  }
}

template <class Kernel>
YOKE_KERNEL Kernel prepared(Kernel kernel) {
  if constexpr (Prepares<Kernel>) kernel.prepare();
  return kernel;
}

template <class Kernel>
using ResultOf = decltype(run_item(std::declval<Kernel>(), 0, Lanes{}));

}  // namespace yoke
