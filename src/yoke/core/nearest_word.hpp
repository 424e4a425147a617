#pragma once

#include <span>
#include <string_view>

namespace yoke {

/// The one of `known`, which are lower case and at least one, that `typed` most resembles.
std::string_view nearest_word(std::string_view typed, std::span<const std::string_view> known);

}  // namespace yoke
