#pragma once

#include <bit>
#include <cstdint>

#include "yoke/device/kernel.hpp"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

// IEEE half precision for finite numbers up to 65504. Its exponent's bias is 112 less than a
// float's.
namespace yoke {

YOKE_KERNEL std::uint16_t to_half(float value) {
#ifdef __CUDA_ARCH__
  return __half_as_ushort(__float2half_rn(value));
#else
  const auto sign = (std::bit_cast<std::uint32_t>(value) >> 16) & 0x8000U;
  const float size = std::fabs(value);
  // Adding one half rounds a tiny number to a multiple of 2^-24, the step of subnormal halves.
  const auto tiny = std::bit_cast<std::uint32_t>(size + 0.5F) & 0x7ffU;
  const auto bits = std::bit_cast<std::uint32_t>(size) - (112U << 23);
  const auto normal = (bits + 0xfffU + ((bits >> 13) & 1U)) >> 13;
  const auto is_tiny = 0U - std::uint32_t{size < 0x1p-14F};  // A choice would not be vectorised.
  return sign | (tiny & is_tiny) | (normal & ~is_tiny);
#endif
}

YOKE_KERNEL float from_half(std::uint16_t half) {
#ifdef __CUDA_ARCH__
  return __half2float(__ushort_as_half(half));
#else
  const std::uint32_t bits = half & 0x7fffU;
  const float size = bits < 0x400U ? static_cast<float>(bits) * 0x1p-24F
                                   : std::bit_cast<float>((bits << 13) + (112U << 23));
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(size) | (half & 0x8000U) << 16);
#endif
}

/// The same as from_half(to_half(value)).
YOKE_KERNEL float rounded_to_half(float value) {
#ifdef __CUDA_ARCH__
  return from_half(to_half(value));
#else
  // The last bit of this number, and of its sum with the value, is that of the half.
  const std::uint32_t exponent = std::bit_cast<std::uint32_t>(value) & 0x7f800000U;
  const auto large = std::bit_cast<float>(larger(exponent, 113U << 23) + (13U << 23) + (1U << 22));
  return value + large - large;
#endif
}

}  // namespace yoke
