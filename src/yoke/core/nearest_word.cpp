#include "yoke/core/nearest_word.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

namespace yoke {
namespace {

/// The length of the longest common subsequence.
int letters_in_common(std::string_view first, std::string_view second) {
  std::vector<int> lengths(second.size() + 1, 0);
  for (const char letter : first) {
    const std::vector<int> before = lengths;
    for (std::size_t i = 0; i < second.size(); ++i) {
      lengths[i + 1] = letter == second[i] ? before[i] + 1 : std::max(lengths[i], before[i + 1]);
    }
  }
  return lengths.back();
}

// People abbreviate as often as they mistype. An edit distance would take "maxiter" for "smoother".
double resemblance(std::string_view typed, std::string_view word) {
  const double shared = 2.0 * letters_in_common(typed, word) / (typed.size() + word.size());
  return word.starts_with(typed) ? 1 + shared : shared;
}

}  // namespace

std::string_view nearest_word(std::string_view typed, std::span<const std::string_view> known) {
  std::string lower(typed);
  for (char& letter : lower) letter = std::tolower(static_cast<unsigned char>(letter));
  return *std::max_element(known.begin(), known.end(), [&](auto first, auto second) {
    return resemblance(lower, first) < resemblance(lower, second);
  });
}

}  // namespace yoke
