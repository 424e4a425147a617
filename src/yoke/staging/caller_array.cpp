#include "yoke/staging/caller_array.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "yoke/core/error.hpp"
#include "yoke/device/buffer.hpp"
#include "yoke/staging/shape.hpp"

namespace yoke {
namespace {

/// Calls copy(place in the caller's array, place in a HostArray) for each value.
template <class Copy>
void for_each_value(const CallerArray& array, const Copy& copy) {
  for (Index c = 0; c < array.columns; ++c) {
    for (Index i = 0; i < array.rows; ++i) copy(array.place(i, c), GlobalIndex{c} * array.rows + i);
  }
}

}  // namespace

HostArray copy_of(const CallerArray& array) {
  std::vector<double> fetched;
  if (array.device != nullptr) fetched = read_values(*array.device, array.values, array.size());
  const double* values = array.device != nullptr ? fetched.data() : array.values;
  HostArray copy = blank_array(array.rows, array.columns);
  for_each_value(array, [&](auto theirs, auto ours) { copy.values[ours] = values[theirs]; });
  return copy;
}

HostArray finite_copy_of(const CallerArray& array, std::string_view name) {
  HostArray copy = copy_of(array);
  const auto bad = std::ranges::find_if_not(copy.values, [](double x) { return std::isfinite(x); });
  if (bad == copy.values.end()) return copy;
  const auto place = bad - copy.values.begin();
  throw InputError(
      fmt::format("{} is not finite: it has {} in row {}, column {}, counting from 0", name, *bad,
                  array.callers_row(static_cast<Index>(place % array.rows)), place / array.rows));
}

void copy_into(const CallerArray& array, const HostArray& from) {
  std::vector<double> staged(array.device != nullptr ? array.size() : 0);
  double* values = array.device != nullptr ? staged.data() : array.values;
  for_each_value(array, [&](auto theirs, auto ours) { values[theirs] = from.values[ours]; });
  if (array.device == nullptr) return;
  write_values(*array.device, array.values, staged.data(), staged.size());
  array.device->wait();
}

}  // namespace yoke
