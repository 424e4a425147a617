#include "yoke/io/tables/row_parser.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "yoke/io/errors.hpp"
#include "yoke/io/text/fields.hpp"
#include "yoke/io/text/letter_case.hpp"

namespace yoke::io {
namespace {

using Cells = std::vector<std::string>;

/// Several tabs align columns. A missing value then shows in the row's length.
Cells closed_up(Cells cells, char separator) {
  if (separator == '\t') std::erase(cells, "");
  return cells;
}

/// The heading or comment that has a cell for each of `count` columns, or none.
Cells heading_of(const Sheet& top, std::size_t count, bool has_labels) {
  Cells names;
  for (auto row = top.headings.rbegin(); row != top.headings.rend(); ++row) {
    Cells cells = closed_up(row->cells, top.separator);
    if (row->is_comment()) {
      cells[0].erase(0, cells[0].find_first_not_of("#% \t"));
      // A mark that stands alone starts the comment, except as the first name of "#,load".
      if (cells[0].empty() && cells.size() == count && count > 1 && top.separator != ' ') {
        cells[0] += '#';
      }
      if (cells[0].empty()) cells.erase(cells.begin());
      return names.empty() && cells.size() == count ? cells : names;
    }
    const bool lacks_corner = has_labels || (top.separator == '\t' && row->cells[0].empty());
    if (lacks_corner && cells.size() + 1 == count) cells.insert(cells.begin(), "");
    // Units stand below the names, and a title has another width. The last columns may be empty.
    if (cells.size() < count || (cells.size() > count && top.separator == ' ')) break;
    names = std::move(cells);
  }
  return names;
}

}  // namespace

RowParser::RowParser(const Sheet& top) : separator_(top.separator), first_line_(top.body[0].line) {
  find_columns(top);
  const std::size_t cells = closed_up(top.body[0].cells, separator_).size();
  for (std::size_t c = 0; c < cells; ++c) width_ += column(c) == Column::numbers ? 1 : 0;
  if (width_ == 0) refuse("line {}: this row holds no number", first_line_);
  if (names_.size() != width_) names_.clear();

  std::vector<std::size_t> all(top.body[0].cells.size());
  std::iota(all.begin(), all.end(), 0);
  marks_ = marks_in(top, all);
  is_plain_ = width_ == columns_.size() && (marks_.decimal == '.' || marks_.trusts_points);
}

void RowParser::find_columns(const Sheet& top) {
  for (const SheetRow& row : top.body) {
    const Cells cells = closed_up(row.cells, separator_);
    columns_.resize(std::max(columns_.size(), cells.size()), Column::empty);
    for (std::size_t c = 0; c < cells.size(); ++c) {
      if (cells[c].empty() || columns_[c] == Column::numbers) continue;
      columns_[c] = is_value(cells[c]) ? Column::numbers : Column::words;
    }
  }
  const Cells heading = heading_of(top, columns_.size(), columns_[0] == Column::words);
  bool is_margin = true;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    is_margin &= columns_[c] == Column::empty;
    // Words after a blank, or under such a heading, may be units that change the numbers.
    const bool is_note = !heading.empty() && (separator_ != ' ' || c == 0) &&
                         !lower_case(heading[c]).starts_with("unit");
    if (!is_margin && !is_note) columns_[c] = Column::numbers;
    if (columns_[c] == Column::numbers && !heading.empty()) names_.push_back(heading[c]);
  }
}

void RowParser::parse(Cells cells, Rows& rows) const {
  if (cells.empty()) return;
  rows.has_clear_row = rows.has_clear_row || separator_ != ',' || !has_doubtful_comma(cells);
  cells = closed_up(std::move(cells), separator_);
  const std::size_t before = rows.size();
  for (std::size_t c = 0; c < cells.size(); ++c) {
    if (column(c) == Column::numbers) {
      if (cells[c].empty()) refuse("a value is missing in column {}", c + 1);
      append_number_in(cells[c], marks_, rows);
    } else if (column(c) == Column::empty && is_value(cells[c])) {
      refuse("column {} is empty in the rows above, but not here", c + 1);
    }
  }
  if (rows.size() - before != width_) {
    refuse("this row has length {}, but the row on line {} has length {}", rows.size() - before,
           first_line_, width_);
  }
}

void RowParser::parse(std::string_view line, Rows& rows) const {
  const bool is_quick = is_plain_ && (rows.has_clear_row || separator_ != ',');
  if (is_quick && parse_plain(line, rows)) return;
  if (line == lone_empty_cell) refuse("a value is missing");
  rows.has_clear_row = rows.has_clear_row || line.find(", ") != std::string_view::npos;
  parse(cells_of(line, separator_), rows);
}

/// Takes a row of nothing but numbers as C spells them, which is all that most large files hold.
/// Changes nothing if the row is otherwise.
bool RowParser::parse_plain(std::string_view line, Rows& rows) const {
  if (!rows.imaginary.empty()) return false;
  const std::size_t before = rows.size();
  const char* next = line.data();
  const char* const end = next + line.size();
  const bool are_blanks_enough = is_blank(separator_);
  for (std::size_t c = 0; c < width_; ++c) {
    double value = 0;
    const auto [stop, error] = std::from_chars(next, end, value);
    if (error != std::errc{} || !std::isfinite(value)) break;
    rows.values.push_back(value);
    next = std::find_if_not(stop, end, is_blank);
    if (next == end && c + 1 == width_) return true;
    if (are_blanks_enough ? next == stop : next == end || *next != separator_) break;
    if (!are_blanks_enough) next = std::find_if_not(next + 1, end, is_blank);
  }
  rows.values.resize(before);
  return false;
}

}  // namespace yoke::io
