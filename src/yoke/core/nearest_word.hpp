#pragma once

#include <span>
#include <string>
#include <string_view>

namespace yoke {

/// The one of `known`, which are lower case and at least one, that `typed` most resembles.
std::string_view nearest_word(std::string_view typed, std::span<const std::string_view> known);

/// Ends the sentence that calls `typed` unknown: with "; did you mean 'word'?" if it could be a
/// slip or an abbreviation for `word`, and else with a full stop. Of a dotted key, the last part
/// counts.
std::string did_you_mean(std::string_view typed, std::string_view word);

}  // namespace yoke
