#include "yoke/staging/hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "yoke/core/error.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/staging/real_form.hpp"

namespace yoke {
namespace {

constexpr std::size_t most_fields = 256;

[[noreturn]] void refuse_shape_of_coordinates(const HostArray& points,
                                              std::optional<GlobalIndex> rows,
                                              const HintNames& names) {
  throw InputError(fmt::format(
      "{} is {} x {}, but must have 1 to 3 columns, and a row for each node or for each of the "
      "matrix's {}unknowns. If some unknowns were removed or nodes differ, give one position for "
      "each unknown, or the modes themselves {} ({} x k)",
      names.coordinates, points.rows, points.columns, rows ? fmt::format("{} ", *rows) : "",
      names.way_to_give_modes, rows ? fmt::to_string(*rows) : "rows"));
}

bool is_zero_column(const HostArray& array, Index column) {
  const auto is_zero = [&](const std::vector<double>& values) {
    if (values.empty()) return true;
    const auto first = values.begin() + GlobalIndex{array.rows} * column;
    return std::all_of(first, first + array.rows, [](double value) { return value == 0; });
  };
  return is_zero(array.values) && is_zero(array.imaginary);
}

}  // namespace

HostArray import_hint(const CallerArray& array, std::string_view name) {
  HostArray copy = finite_copy_of(array, name);
  if (array.is_complex) return complex_form(copy);
  return copy;
}

void check_hint_values(const Hints& hints, std::optional<GlobalIndex> rows,
                       const HintNames& names) {
  if (const auto& points = hints.coordinates) {
    if (points->is_complex()) throw InputError(names.coordinates + " must be real");
    if (points->columns < 1 || points->columns > 3)
      refuse_shape_of_coordinates(*points, rows, names);
  }
  if (const auto& fields = hints.fields) {
    if (fields->is_complex()) throw InputError(names.fields + " must hold integers");
    if (fields->columns != 1) {
      throw InputError(
          fmt::format("{} is {} x {}, but must be one column, with an integer for each row",
                      names.fields, fields->rows, fields->columns));
    }
    different_fields(fields->values, names);
  }
}

void check_modes_are_not_zero(const Hints& hints, Ranks& ranks, const HintNames& names) {
  const auto check = [&](const std::optional<HostArray>& modes, const std::string& name) {
    for (Index column = 0; modes && modes->rows > 0 && column < modes->columns; ++column) {
      if (ranks.any(!is_zero_column(*modes, column))) continue;
      throw InputError(fmt::format("{}: column {} is all zeros, so it is no mode", name,
                                   column + names.first_column));
    }
  };
  check(hints.near_nullspace, names.near_nullspace);
  check(hints.nullspace, names.nullspace);
}

std::vector<double> different_fields(const std::vector<double>& fields, const HintNames& names) {
  std::vector<double> different;
  for (std::size_t row = 0; row < fields.size(); ++row) {
    const double field = fields[row];
    const auto place = std::ranges::lower_bound(different, field);
    if (place != different.end() && *place == field) continue;
    if (field != std::trunc(field) || std::fabs(field) >= 0x1p53) {
      throw InputError(
          fmt::format("{} has {} in row {}, but must hold integers, of at most 15 digits",
                      names.fields, field, row + names.first_row));
    }
    different.insert(place, field);
    if (different.size() > most_fields) break;
  }
  const bool lists_rows = different.size() == fields.size() && fields.size() > 16;
  if (different.size() > most_fields || lists_rows) {
    throw InputError(fmt::format(
        "{} has {} or more different integers. It must name each row's kind of unknown, such as 0 "
        "for a velocity and 1 for a pressure, and not list rows",
        names.fields, different.size()));
  }
  return different;
}

void check_hint_sizes(const Hints& hints, Index rows, const HintNames& names) {
  if (hints.block_size && rows % *hints.block_size != 0) {
    throw InputError(fmt::format(
        "{0} {1} does not divide the {2} rows of {3} into nodes of {1} unknowns; {4}",
        names.block_size, *hints.block_size, rows, names.matrix, advice_on_block_size(rows)));
  }
  if (const auto& points = hints.coordinates) {
    if (points->rows == 0 || rows % points->rows != 0)
      refuse_shape_of_coordinates(*points, rows, names);
    if (hints.block_size && points->rows != rows && *hints.block_size != rows / points->rows) {
      throw InputError(
          fmt::format("{} has {} nodes for {} rows, so {} unknowns a node, but {} is {}. Correct "
                      "one, or give the modes themselves {} ({} x k)",
                      names.coordinates, points->rows, rows, rows / points->rows, names.block_size,
                      *hints.block_size, names.way_to_give_modes, rows));
    }
  }
  const auto check_modes = [&](const std::optional<HostArray>& modes, const std::string& name) {
    if (!modes || modes->rows == rows) return;
    throw InputError(fmt::format("{} is {} x {}, but must have {} rows", name, modes->rows,
                                 modes->columns, rows));
  };
  check_modes(hints.nullspace, names.nullspace);
  check_modes(hints.near_nullspace, names.near_nullspace);
  if (hints.fields && hints.fields->rows != rows) {
    throw InputError(fmt::format("{} has {} integers, but must have one for each of the {} rows",
                                 names.fields, hints.fields->rows, rows));
  }
  if (hints.near_nullspace && hints.near_nullspace->columns > largest_block) {
    throw InputError(fmt::format("{} has {} real modes, but at most {} can be used",
                                 names.near_nullspace, hints.near_nullspace->columns,
                                 largest_block));
  }
}

int given_block_size(const Hints& hints, Index rows) {
  if (hints.block_size || !hints.coordinates || hints.coordinates->rows == rows) {
    return hints.block_size.value_or(0);
  }
  return rows / std::max(1, hints.coordinates->rows);
}

void add_constant_mode(Hints& hints, Index rows) {
  HostArray& modes = hints.nullspace ? *hints.nullspace : hints.nullspace.emplace(HostArray{rows});
  modes.values.resize(std::size_t(modes.rows) * ++modes.columns, 1.0);
  if (modes.is_complex()) modes.imaginary.resize(modes.values.size());
}

}  // namespace yoke
