#pragma once

#include <string>

#include "yoke/core/report.hpp"
#include "yoke/core/settings.hpp"

namespace yoke {

/// The keys that are set, with every digit, so that `parse_settings` gives the same settings back.
std::string settings_json(const Settings& settings);

/// Always valid JSON: a number that is not finite is null, and a byte that is not UTF-8 is U+FFFD.
std::string report_json(const Report& report);

}  // namespace yoke
