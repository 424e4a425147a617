#pragma once

#include <filesystem>
#include <string_view>

#include "yoke/core/entry.hpp"
#include "yoke/core/settings.hpp"

// Everything here throws InputError, naming the file and line or the option, the key and the cause.
namespace yoke {

/// Reads settings from TOML, or from JSON such as a report. `origin` names the text in messages.
Settings parse_settings(std::string_view text, std::string_view origin);

Settings read_settings(const std::filesystem::path& path);

/// Changes the keys that `top` names, a table that holds only `solver` and `placement`.
void change_settings(Settings& settings, const Entry& top);

/// Applies KEY=VALUE, where KEY is a dotted path and VALUE is TOML or a bare word.
/// A value for a whole solver replaces that solver. `option` names the origin in messages.
void override_setting(Settings& settings, std::string_view assignment,
                      std::string_view option = "--set");

/// Gives KEY its default again.
void reset_setting(Settings& settings, std::string_view key, std::string_view option);

}  // namespace yoke
