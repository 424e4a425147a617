#include "yoke/staging/resolved_hints.hpp"

#include <algorithm>
#include <cmath>

#include "yoke/core/error.hpp"
#include "yoke/staging/edges.hpp"
#include "yoke/staging/positions.hpp"

namespace yoke {
namespace {

/// Collective: replaces each integer by its place among the different ones of all ranks.
void number_fields(std::vector<double>& fields, Ranks& ranks) {
  const std::vector<double> own = different_fields(fields);
  std::vector<double> all;
  for (auto next = own.begin();;) {
    const double least = -ranks.max(next == own.end() ? -HUGE_VAL : -*next);
    if (least == HUGE_VAL) break;
    all.push_back(least);
    if (next != own.end() && *next == least) ++next;
  }
  all = different_fields(all);  // The ranks together may have too many.
  for (double& field : fields) {
    field = static_cast<double>(std::ranges::lower_bound(all, field) - all.begin());
  }
}

}  // namespace

Hints resolved_hints(const HostSystem& system, const Matrix<double>& resident,
                     const RanksPtr& ranks, std::vector<std::string>& warnings) {
  const MatrixSize size = resident.empty() ? scalar_size(system.matrix) : scalar_size(resident);
  Hints hints = system;  // NOLINT(cppcoreguidelines-slicing)
  if (ranks->any(hints.gradient.has_value())) resolve_edges(hints, size.rows, ranks);
  const Shape shape = shape_of(hints, size, *ranks);
  if (shape.edge_columns > 0 && shape.entry_size > 1) {
    throw InputError("a matrix with a discrete gradient cannot be given in blocks");
  }
  if (shape.has_fields) {
    if (size.rows == 0) hints.fields = blank_array(0, 1);
    number_fields(hints.fields->values, *ranks);
  }
  if (shape.dimensions > 0) {
    const std::unique_ptr<Device> cpu = make_cpu_device(1);
    resolve_positions(
        hints, shape,
        resident.empty() ? sample_couplings(system.matrix) : sample_couplings(resident),
        Layout({cpu.get()}, {size.rows}, ranks), warnings);
  }
  return hints;
}

}  // namespace yoke
