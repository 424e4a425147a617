#pragma once

#include <string>
#include <vector>

namespace yoke::petsc {

/// The words of Yoke's report. All are empty before a solve.
struct Report {
  std::string reason, message, choice, device, kept;
  std::vector<std::string> warnings;
};

Report parse_report(const char* json);

}  // namespace yoke::petsc
