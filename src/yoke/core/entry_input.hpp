#pragma once

#include <filesystem>
#include <string_view>

#include "yoke/core/entry.hpp"

// Each of these gives the table at the top, or throws InputError naming the origin and the line.
namespace yoke {

/// Reads TOML, or JSON if the text starts with a brace. `origin` names the text in messages.
Entry parse_entries(std::string_view text, std::string_view origin);

Entry read_entries(const std::filesystem::path& path);

/// What counts as text without quotes.
enum class BareText { words, formulas_and_paths };

/// Reads KEY=VALUE, where KEY is a dotted path and VALUE is TOML or bare text.
Entry parse_assignment(std::string_view assignment, std::string_view option, BareText bare);

}  // namespace yoke
