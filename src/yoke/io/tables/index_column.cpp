#include "yoke/io/tables/index_column.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>

#include "yoke/io/errors.hpp"
#include "yoke/io/text/letter_case.hpp"

namespace yoke::io {
namespace {

/// Takes "node" and "Node ID", but not "node force".
bool names_an_index(std::string_view name) {
  constexpr std::array words{"",    "index",  "idx", "id",      "no",    "nr",  "number", "node",
                             "row", "vertex", "dof", "unnamed", "point", "tag", "nodeid"};
  if (first_word(name).empty()) return false;
  while (!name.empty()) {
    const std::string word = first_word(name);
    if (std::ranges::find(words, word) == words.end()) return false;
    name.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return true;
}

/// Whether the first column is named like a coordinate, or like the second, as b1 is like b2.
bool names_data(const std::vector<std::string>& names) {
  const std::string word = first_word(names[0]);
  return word == first_word(names[1]) || word == "x" || word == "re" || word == "real";
}

std::span<const double> column_of(const HostArray& table, std::size_t column) {
  return std::span(table.values).subspan(column * table.rows, table.rows);
}

void remove_column(HostArray& table, std::vector<std::string>& names, std::size_t column) {
  for (std::vector<double>* part : {&table.values, &table.imaginary}) {
    if (part->empty()) continue;
    const auto first = part->begin() + column * table.rows;
    part->erase(first, first + table.rows);
  }
  --table.columns;
  if (!names.empty()) names.erase(names.begin() + column);
}

bool is_named_index(const HostArray& table, const std::string& name, std::size_t c) {
  const auto column = column_of(table, c);
  const auto is_whole = [](double x) { return x == std::floor(x); };
  if (name.empty() ? c > 0 : !names_an_index(name) || !std::ranges::all_of(column, is_whole)) {
    return false;
  }
  if (table.columns == 1) {
    if (name.empty()) refuse("the table holds an index, but no values beside it");
    return false;
  }
  if (const auto back = std::ranges::adjacent_find(column, std::greater_equal());
      back != column.end()) {
    refuse("the index goes from {} to {}; sort the rows by it, or remove it", back[0], back[1]);
  }
  return true;
}

bool starts_with_unnamed_index(const HostArray& table, const std::vector<std::string>& names,
                               const ExpectedShape& expected) {
  if (!starts_with_count(table)) return false;
  if (expected.square) return table.columns == table.rows + 1;
  if (expected.most_columns && table.columns == *expected.most_columns + 1) return true;
  if (!names.empty() && names_data(names)) return false;
  constexpr std::array counters{"i", "j", "k", "n", "#"};
  if (!names.empty() && std::ranges::count(counters, lower_case(names[0])) > 0) return true;
  refuse(
      "the first column counts the rows, so it could be an index or data; remove it, or say which "
      "in a heading, such as 'index b' or 'x1 x2'");
}

}  // namespace

std::string first_word(std::string_view name) {
  const std::string text = lower_case(name);
  return text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
}

bool starts_with_count(const HostArray& table) {
  if (table.rows < 3 || table.columns < 2) return false;
  const auto column = column_of(table, 0);
  const auto skips = [](double one, double next) { return next != one + 1; };
  return column[0] >= 0 && column[0] < 0x1p31 && column[0] == std::floor(column[0]) &&
         std::ranges::adjacent_find(column, skips) == column.end();
}

void remove_index(HostArray& table, std::vector<std::string>& names,
                  const ExpectedShape& expected) {
  const Index columns = table.columns;
  for (std::size_t c = names.size(); c-- > 0;) {
    if (is_named_index(table, names[c], c)) remove_column(table, names, c);
  }
  if (table.columns == columns && starts_with_unnamed_index(table, names, expected)) {
    remove_column(table, names, 0);
  }
}

}  // namespace yoke::io
