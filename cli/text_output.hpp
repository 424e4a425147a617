#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "commands.hpp"
#include "yoke/core/report.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/physics/case/case.hpp"
#include "yoke/physics/case/outcome.hpp"

namespace yoke {

/// Writes and flushes. Throws ResourceError if the stream takes no more.
void print(std::FILE* stream, std::string_view text);

/// A few lines for a person on what was solved, how, and with what result.
std::string summary(const Report& report, const SolveArguments& arguments);
std::string summary(const Outcome& outcome, const Case& given, bool verbose);

std::string device_table(const std::vector<DeviceInfo>& devices);

}  // namespace yoke
