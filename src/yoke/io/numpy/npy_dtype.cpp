#include "yoke/io/numpy/npy_dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "yoke/io/errors.hpp"

namespace yoke::io {
namespace {

/// IEEE half precision: a sign, 5 bits of exponent and 10 of fraction.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    if (exponent == 31) return fraction == 0 ? INFINITY : NAN;
    const double magnitude =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    return (bits >> 15) != 0 ? -magnitude : magnitude;
  }
};

template <class Scalar>
void widen(const char* bytes, std::span<double> scalars) {
  for (std::size_t k = 0; k < scalars.size(); ++k) {
    Scalar scalar;
    std::memcpy(&scalar, bytes + k * sizeof scalar, sizeof scalar);
    scalars[k] = static_cast<double>(scalar);
  }
}

struct KnownType {
  char kind;
  std::size_t scalar_bytes;
  void (*widen)(const char*, std::span<double>);
};

template <class Scalar>
constexpr KnownType known(char kind) {
  return {kind, sizeof(Scalar), widen<Scalar>};
}

constexpr std::array known_types{
    known<std::uint8_t>('b'),  known<std::int8_t>('i'),   known<std::int16_t>('i'),
    known<std::int32_t>('i'),  known<std::int64_t>('i'),  known<std::uint8_t>('u'),
    known<std::uint16_t>('u'), known<std::uint32_t>('u'), known<std::uint64_t>('u'),
    known<Half>('f'),          known<float>('f'),         known<double>('f'),
    known<long double>('f'),   known<float>('c'),         known<double>('c'),
    known<long double>('c')};

}  // namespace

NumericType::NumericType(std::string_view descr) {
  std::string_view name = descr;
  if (name.find_first_of("<>|=") == 0) {
    is_swapped_ = (name[0] == '<' || name[0] == '>') && name[0] != native_byte_order();
    name.remove_prefix(1);
  }
  is_complex_ = name.starts_with('c');
  for (const KnownType& type : known_types) {
    if (name == fmt::format("{}{}", type.kind, type.scalar_bytes * (is_complex_ ? 2 : 1))) {
      scalar_bytes_ = type.scalar_bytes;
      widen_ = type.widen;
      return;
    }
  }
  refuse("the dtype {} is not a type of numbers", quote(descr));
}

void NumericType::decode(std::span<char> bytes, std::span<double> scalars) const {
  if (is_swapped_) {
    for (std::size_t k = 0; k < scalars.size(); ++k) {
      std::ranges::reverse(bytes.subspan(k * scalar_bytes_, scalar_bytes_));
    }
  }
  widen_(bytes.data(), scalars);
}

char native_byte_order() { return std::endian::native == std::endian::little ? '<' : '>'; }

}  // namespace yoke::io
