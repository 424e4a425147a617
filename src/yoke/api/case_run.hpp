#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "yoke/core/report.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

/// An array that `yoke_field` hands out, one row after another.
struct CaseField {
  std::string name;
  int columns = 1;
  std::variant<std::vector<double>, std::vector<std::int64_t>> values;
};

struct CaseResult {
  Report report;
  std::string report_text;
  std::vector<CaseField> fields;  // On the first rank, if they were asked for.
};

/// Collective: checks the arguments of `yoke_run`, and runs the case.
CaseResult run_given_case(const char* source, const char* const* overrides, int flags,
                          const RunOptions& options);

}  // namespace yoke
