#include "yoke/io/petsc/precision.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <set>

// The file is big-endian, so a real part would be the upper word of a double, with its sign and
// exponent, and an imaginary part would be the lower word, which is the end of its mantissa.
namespace yoke::io {
namespace {

constexpr std::size_t most_samples = 4096;

/// Without their signs.
struct Words {
  std::uint32_t upper;
  std::uint32_t lower;
};

Words words_of(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value) & 0x7FFFFFFF7FFFFFFF;
  return {static_cast<std::uint32_t>(bits >> 32), static_cast<std::uint32_t>(bits)};
}

double real_part(double value) {
  return std::copysign(double{std::bit_cast<float>(words_of(value).upper)}, value);
}

/// It is odd, so that a sample does not keep to one side of a grid whose size is a power of two.
std::size_t sampling_step(std::size_t count) { return count / most_samples | 1; }

/// The lower word of a double is all but random, so as a float it is within 2^12 of the upper one
/// only one time in ten. Each value adds the bits of evidence that it holds.
bool have_imaginary_parts(std::span<const double> values) {
  constexpr int proof = 18;
  std::set<std::uint32_t> uppers;
  std::set<std::uint32_t> lowers;
  int evidence = 0;
  for (std::size_t k = 0; k < values.size(); k += sampling_step(values.size())) {
    const auto [upper, lower] = words_of(values[k]);
    // A float that was widened to a double uses the first three bits of the lower word.
    if (lower % (1U << 29) == 0) continue;
    // Values that repeat, or differ only by rounding, count once.
    if (uppers.contains(upper) || !lowers.insert(lower >> 20).second) continue;
    uppers.insert(upper);
    const int gap = std::abs(static_cast<int>(upper >> 23) - static_cast<int>(lower >> 23));
    // Both parts are short, as in 4 + 0.5i, and the double is no whole number such as 2^25 + 63.
    const bool is_whole = values[k] == std::trunc(values[k]) && std::fabs(values[k]) < 0x1p40;
    const bool are_round = (upper | lower) % (1U << 12) == 0 && !is_whole;
    // With no upper word, a double would be below 1e-313.
    evidence += upper == 0 || (gap <= 12 && are_round) ? proof : gap <= 12 ? 3 : -6;
  }
  return evidence >= proof;
}

/// With no imaginary parts, the mantissas fill the upper word to its last bit and never go beyond.
/// Whole numbers can do that too, but with one exponent only.
bool end_with_upper_word(std::span<const double> values) {
  std::set<std::uint32_t> exponents;
  for (std::size_t k = 0; k < values.size(); k += sampling_step(values.size())) {
    const auto [upper, lower] = words_of(values[k]);
    if (lower != 0) return false;
    if (upper % 2 == 1) exponents.insert(upper >> 20);
  }
  return exponents.size() >= 4 &&
         std::ranges::all_of(values, [](double value) { return words_of(value).lower == 0; });
}

/// As in a Laplacian, one real part cancels two or more of the other sign. As doubles, that one
/// would be hundreds of times the others, and would match them only by chance.
bool is_balanced_row(std::span<const double> row) {
  double sum = 0;
  double largest = 0;
  int positive = 0;
  int negative = 0;
  for (const double value : row) {
    const double part = real_part(value);
    sum += part;
    largest = std::max(largest, std::fabs(part));
    positive += part > 0 ? 1 : 0;
    negative += part < 0 ? 1 : 0;
  }
  return std::min(positive, negative) == 1 && positive + negative >= 3 &&
         std::fabs(sum) <= 1e-6 * largest && std::ranges::count_if(row, [&](double value) {
                                               return std::fabs(real_part(value)) > 0.9 * largest;
                                             }) == 1;
}

bool have_balanced_rows(std::span<const double> values, std::span<const GlobalIndex> row_starts) {
  int sampled = 0;
  int balanced = 0;
  for (std::size_t row = 0; row + 1 < row_starts.size(); row += sampling_step(row_starts.size())) {
    ++sampled;
    const auto entries = values.subspan(row_starts[row], row_starts[row + 1] - row_starts[row]);
    balanced += is_balanced_row(entries) ? 1 : 0;
  }
  return balanced >= std::max(2, sampled / 8);
}

}  // namespace

bool are_pairs_of_floats(std::span<const double> values, std::span<const GlobalIndex> row_starts) {
  return have_imaginary_parts(values) || end_with_upper_word(values) ||
         have_balanced_rows(values, row_starts);
}

}  // namespace yoke::io
