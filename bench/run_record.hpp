#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string_view>

#include "workloads/workloads.hpp"

namespace yoke::bench {

using Record = nlohmann::ordered_json;

double relative_residual(const HostMatrix& matrix, const double* b, const double* x);

/// What every solver's line of output starts with: the system, and x as judged on the host by
/// code that no solver shares (its true relative residual and a hash of its bits).
Record start_record(std::string_view solver, const Workload& workload, bool scaled,
                    const Problem& problem, std::span<const double> x);

Record levels_record(std::span<const LevelReport> levels);

/// Writes one line to standard output at once, so that a later crash does not lose it.
void print_record(const Record& record);

}  // namespace yoke::bench
