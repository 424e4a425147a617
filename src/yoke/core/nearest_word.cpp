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

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = std::tolower(static_cast<unsigned char>(letter));
  return lower;
}

/// An option's dashes would make any two options alike.
std::string_view without_dashes(std::string_view word) {
  return word.substr(std::min(word.find_first_not_of('-'), word.size()));
}

bool is_near(std::string_view typed, std::string_view word) {
  const auto [shorter, longer] = std::minmax({typed.size(), word.size()});
  if (shorter >= 3 && (word.starts_with(typed) || typed.starts_with(word))) return true;
  // In a short word, one slip is a large share.
  const std::size_t shared = letters_in_common(typed, word);
  return shared > 0 && (shared + 1 >= longer || 2.0 * shared > 0.6 * (shorter + longer));
}

}  // namespace

std::string_view nearest_word(std::string_view typed, std::span<const std::string_view> known) {
  const std::string lower = in_lower_case(typed);
  return *std::max_element(known.begin(), known.end(), [&](auto first, auto second) {
    return resemblance(lower, first) < resemblance(lower, second);
  });
}

std::string did_you_mean(std::string_view typed, std::string_view word) {
  const std::string_view last = word.substr(word.rfind('.') + 1);
  if (!is_near(in_lower_case(without_dashes(typed)), in_lower_case(without_dashes(last))))
    return ".";
  return "; did you mean '" + std::string(word) + "'?";
}

}  // namespace yoke
