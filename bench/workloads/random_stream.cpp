#include "random_stream.hpp"

#include <array>
#include <bit>

namespace yoke::bench {
namespace {

using Wide = __uint128_t;

constexpr Wide join(std::uint64_t high, std::uint64_t low) { return (Wide{high} << 64U) | low; }

/// A hash whose multiplier changes with every call.
class RollingHash {
 public:
  RollingHash(std::uint32_t multiplier, std::uint32_t growth)
      : multiplier_(multiplier), growth_(growth) {}

  std::uint32_t operator()(std::uint32_t word) {
    word ^= multiplier_;
    multiplier_ *= growth_;
    word *= multiplier_;
    return word ^ (word >> 16U);
  }

 private:
  std::uint32_t multiplier_;
  std::uint32_t growth_;
};

/// NumPy's SeedSequence, for a seed of one word.
std::array<std::uint64_t, 4> expand_seed(std::uint32_t seed) {
  RollingHash hash_in(0x43b0d7e5, 0x931e8875);
  std::array<std::uint32_t, 4> pool{seed};
  for (auto& word : pool) word = hash_in(word);
  for (const auto& source : pool) {
    for (auto& target : pool) {
      if (&source == &target) continue;
      const std::uint32_t mixed = 0xca01f9ddU * target - 0x4973f715U * hash_in(source);
      target = mixed ^ (mixed >> 16U);
    }
  }

  RollingHash hash_out(0x8b51f9dd, 0x58f38ded);
  std::array<std::uint64_t, 4> words{};
  for (std::size_t half = 0; half < 2 * words.size(); ++half) {
    words[half / 2] |= std::uint64_t{hash_out(pool[half % pool.size()])} << (32 * (half % 2));
  }
  return words;
}

/// O'Neill's PCG with 128 bits of state and the XSL-RR output.
class Pcg64 {
 public:
  explicit Pcg64(const std::array<std::uint64_t, 4>& seed)
      : increment_((join(seed[2], seed[3]) << 1U) | 1U),
        state_(increment_ + join(seed[0], seed[1])) {
    step();
  }

  double next_fraction() {
    step();
    const auto folded = static_cast<std::uint64_t>((state_ >> 64U) ^ state_);
    return static_cast<double>(std::rotr(folded, static_cast<int>(state_ >> 122U)) >> 11U) *
           0x1p-53;
  }

 private:
  void step() { state_ = state_ * join(0x2360ed051fc65da4, 0x4385df649fccf645) + increment_; }

  Wide increment_;
  Wide state_;
};

}  // namespace

std::vector<double> uniform_numbers(std::uint32_t seed, double low, double high,
                                    std::size_t count) {
  Pcg64 stream(expand_seed(seed));
  std::vector<double> numbers(count);
  for (double& number : numbers) number = low + (high - low) * stream.next_fraction();
  return numbers;
}

}  // namespace yoke::bench
