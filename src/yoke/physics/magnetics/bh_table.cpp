#include "yoke/physics/magnetics/bh_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "yoke/io/errors.hpp"
#include "yoke/io/tables/sheet.hpp"
#include "yoke/io/text/letter_case.hpp"

namespace yoke {
namespace {

// These index the pairs below.
constexpr std::size_t flux_density = 0;
constexpr std::size_t field_strength = 1;
constexpr std::array symbols{"B", "H"};
constexpr std::array usual_units{"T, mT, G or kG", "A/m, kA/m, A/cm or Oe"};

struct Unit {
  std::string_view spellings;  // In lower case, each between blanks.
  std::size_t quantity;
  double in_si;
};

constexpr double oersted = 1e-4 / vacuum_permeability;
constexpr std::array units{
    Unit{" t tesla teslas wb/m2 wb/m^2 wb/m\u00B2 vs/m2 vs/m^2 vs/m\u00B2 ", flux_density, 1},
    Unit{" mt millitesla ", flux_density, 1e-3},
    Unit{" g gs gauss ", flux_density, 1e-4},
    Unit{" kg kgs kgauss kilogauss ", flux_density, 0.1},
    Unit{" a/m am aperm am-1 am^-1 at/m amp/m amps/m ", field_strength, 1},
    Unit{" ka/m kam kaperm a/mm ", field_strength, 1e3},
    Unit{" a/cm ", field_strength, 1e2},
    Unit{" oe oersted oersteds ", field_strength, oersted},
    Unit{" koe ", field_strength, 1e3 * oersted}};

bool is_among(std::string_view word, std::string_view words) {
  return words.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

const Unit* unit_spelt(std::string_view word) {
  const auto* unit =
      std::ranges::find_if(units, [&](const Unit& u) { return is_among(word, u.spellings); });
  return unit == units.end() ? nullptr : unit;
}

struct Heading {
  std::optional<std::size_t> quantity;
  std::string unit;  // Whatever is no part of the quantity's name.
};

/// Takes the likes of "B", "H (kA/m)", "B/T", "B_mT" and "Field strength in A/m".
Heading heading_of(std::string_view cell) {
  const std::string text = io::lower_case(cell) + ' ';
  Heading heading;
  std::string word;
  for (const char c : text) {
    const bool ends_word = std::string_view(" \t_,:#%()[]{}").find(c) != std::string_view::npos ||
                           (c == '/' && heading.unit.empty() && is_among(word, "  b h "));
    if (!ends_word) {
      word += c;
      continue;
    }
    if (is_among(word, " b flux induction ")) {
      heading.quantity = flux_density;
    } else if (is_among(word, " h strength intensity magnetizing magnetising ")) {
      heading.quantity = field_strength;
    } else if (!is_among(word, " magnetic density field force in - ")) {
      heading.unit += word;
    }
    word.clear();
  }
  // A polarisation or a magnetisation has the same units, but leaves its name in `unit`.
  if (const Unit* unit = unit_spelt(heading.unit); unit != nullptr && !heading.quantity) {
    heading.quantity = unit->quantity;
  }
  return heading;
}

struct BhColumns {
  std::array<std::size_t, 2> columns{};
  std::array<double, 2> in_si{1, 1};
  std::size_t width = 0;
  bool is_named = true;
  bool states_unit_of_b = false;
};

double factor_of(const Heading& heading, std::string_view cell, std::int64_t line) {
  if (heading.unit.empty()) return 1;
  const Unit* unit = unit_spelt(heading.unit);
  if (unit == nullptr || unit->quantity != heading.quantity) {
    io::refuse("line {}: the heading {} has no unit of {} that Yoke knows; use {}", line,
               io::quote(cell), symbols[*heading.quantity], usual_units[*heading.quantity]);
  }
  return unit->in_si;
}

/// The rows are read as one, since units may stand below the names.
std::optional<BhColumns> columns_named_by(std::span<const io::SheetRow> rows) {
  std::vector<std::string> cells;
  for (const io::SheetRow& row : rows) {
    cells.resize(std::max(cells.size(), row.cells.size()));
    for (std::size_t c = 0; c < row.cells.size(); ++c) {
      cells[c].append(cells[c].empty() ? "" : " ").append(row.cells[c]);
    }
  }
  if (!cells.empty() && cells.front() == "#") cells.erase(cells.begin());
  std::array<std::vector<std::size_t>, 2> named;
  for (std::size_t c = 0; c < cells.size(); ++c) {
    if (const auto quantity = heading_of(cells[c]).quantity) named[*quantity].push_back(c);
  }
  if (named[flux_density].empty() || named[field_strength].empty()) return {};

  BhColumns columns{.width = cells.size()};
  const std::int64_t line = rows.front().line;
  for (const std::size_t quantity : {flux_density, field_strength}) {
    if (named[quantity].size() > 1) {
      io::refuse("line {}: columns {} and {} both hold {}; keep one curve in a file", line,
                 named[quantity][0] + 1, named[quantity][1] + 1, symbols[quantity]);
    }
    columns.columns[quantity] = named[quantity].front();
    const std::string& cell = cells[columns.columns[quantity]];
    columns.in_si[quantity] = factor_of(heading_of(cell), cell, line);
    if (quantity == flux_density) columns.states_unit_of_b = !heading_of(cell).unit.empty();
  }
  return columns;
}

BhColumns bh_columns_of(const io::Sheet& sheet) {
  for (std::size_t rows = 1; rows <= sheet.headings.size(); ++rows) {
    if (const auto columns = columns_named_by(std::span(sheet.headings).last(rows)))
      return *columns;
  }
  if (!sheet.headings.empty()) {
    const io::SheetRow& last = sheet.headings.back();
    if (last.cells.size() > 1 && !last.cells.front().starts_with('#')) {
      io::refuse("line {}: no heading names both columns; call them B and H", last.line);
    }
  }
  const std::vector<std::string>& cells = sheet.body.front().cells;
  const std::size_t first =
      std::ranges::find_if_not(cells, [](const std::string& c) { return c.empty(); }) -
      cells.begin();
  return {.columns = {first, first + 1}, .width = first + 2, .is_named = false};
}

void check_widths(const io::Sheet& sheet, const BhColumns& columns) {
  for (const io::SheetRow& row : sheet.body) {
    if (row.cells.size() <= columns.width) continue;
    io::refuse("line {}: this row has {} cells, where {}{}", row.line, row.cells.size(),
               columns.is_named ? fmt::format("the heading has {}", columns.width)
                                : "a table without the headings B and H must have two",
               sheet.separator == ',' ? "; with decimal commas, put semicolons between cells" : "");
  }
}

std::vector<BhKnot> points_of(const io::Sheet& sheet) {
  if (sheet.body.empty()) io::refuse("no row holds two numbers, B in T and H in A/m");
  const BhColumns columns = bh_columns_of(sheet);
  check_widths(sheet, columns);
  const auto numbers = io::numbers_in(sheet, columns.columns);

  std::vector<BhKnot> knots(1);
  std::vector<double> before{0, 0};
  for (std::size_t r = 0; r < numbers.size(); ++r) {
    if (r == 0 && numbers[r] == before) continue;
    for (const std::size_t quantity : {flux_density, field_strength}) {
      if (numbers[r][quantity] > before[quantity]) continue;
      io::refuse("line {}: {} = {} is not above the {} {}; B and H must both be increasing",
                 sheet.body[r].line, symbols[quantity], numbers[r][quantity], before[quantity],
                 r == 0 ? "of the origin" : fmt::format("in row {}", sheet.body[r - 1].line));
    }
    before = numbers[r];
    knots.push_back({before[0] * columns.in_si[0], before[1] * columns.in_si[1], 0, 0});
  }
  if (knots.size() < 2) io::refuse("the table has no row but the origin");

  constexpr double highest_relative_permeability = 1e6;
  // No material saturates above 4 T, and a steel reaches 15 in kG and 1,500 in mT.
  constexpr double highest_polarisation = 10;
  const BhKnot& last = knots.back();
  if (!columns.states_unit_of_b && last.b - vacuum_permeability * last.h > highest_polarisation) {
    io::refuse(
        "line {}: B rises to {} with no unit, which is too high for tesla; name the units in a "
        "heading such as B (G),H (Oe) or B (mT),H (A/m){}",
        sheet.body.back().line, last.b,
        columns.is_named ? "" : ", or if H comes first, in one such as H,B");
  }
  if (!columns.is_named && last.b > highest_relative_permeability * vacuum_permeability * last.h) {
    io::refuse(
        "line {}: no material has B = {} T at H = {} A/m; if H comes first, say so in a "
        "heading such as H,B",
        sheet.body.back().line, last.b, last.h);
  }
  return knots;
}

void set_slopes(std::vector<BhKnot>& knots) {
  const auto width = [&](std::size_t k) { return knots[k + 1].b - knots[k].b; };
  const auto secant = [&](std::size_t k) { return (knots[k + 1].h - knots[k].h) / width(k); };
  const std::size_t last = knots.size() - 1;
  knots.front().slope = secant(0);
  knots.back().slope = secant(last - 1);
  for (std::size_t k = 1; k < last; ++k) {
    knots[k].slope =
        (width(k) * secant(k - 1) + width(k - 1) * secant(k)) / (width(k - 1) + width(k));
  }
  // Their radius is 3, at which the slope may all but vanish inside an interval and stall Newton.
  constexpr double radius = 2.5;
  for (std::size_t k = 0; k < last; ++k) {
    const double shrink = radius * secant(k) / std::hypot(knots[k].slope, knots[k + 1].slope);
    if (shrink >= 1) continue;
    knots[k].slope *= shrink;
    knots[k + 1].slope *= shrink;
  }
}

void set_energies(std::vector<BhKnot>& knots) {
  for (std::size_t k = 1; k < knots.size(); ++k) {
    const BhKnot& low = knots[k - 1];
    BhKnot& high = knots[k];
    const double width = high.b - low.b;
    high.energy =
        low.energy + width * ((low.h + high.h) / 2 + width * (low.slope - high.slope) / 12);
  }
  if (!std::isfinite(knots.back().energy)) io::refuse("the curve is too steep or too long");
}

}  // namespace

std::vector<BhKnot> read_bh_table(const std::filesystem::path& path) {
  return io::at_place(path.string(), [&] {
    std::vector<BhKnot> knots = points_of(io::read_sheet(path));
    set_slopes(knots);
    set_energies(knots);
    return knots;
  });
}

}  // namespace yoke
