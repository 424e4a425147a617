#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "yoke/io/tables/cells.hpp"
#include "yoke/io/text/text_file.hpp"

// A table as a spreadsheet or a program saves it, whose separator, headings and decimal mark follow
// from its cells. A refusal names the line, and leaves the file to the caller.
namespace yoke::io {

struct SheetRow {
  std::int64_t line;
  std::vector<std::string> cells;  // As `cells_of` gives them.

  [[nodiscard]] bool is_comment() const;
};

struct Sheet {
  char separator = ',';
  std::vector<SheetRow> headings;  // All that comes before the first row of numbers.
  std::vector<SheetRow> body;      // Without empty rows and comments.
  bool pads_separators = false;    // A blank follows a comma in the body, as in no number.

  /// The last heading that is no comment, if there is one.
  [[nodiscard]] const SheetRow* last_heading() const;
};

/// Reads the whole of a small table.
Sheet read_sheet(const std::filesystem::path& path);

/// Reads enough of a table of any size to tell its form, and leaves the other rows in `file`.
Sheet read_top_of_sheet(TextFile& file);

/// Whether a row that commas part may have a number that one of them cuts in two, as 1,5 may.
bool has_doubtful_comma(std::span<const std::string> cells);

/// Whether the cells are 0, 1, 2 and so on, as pandas calls columns that have no names.
bool are_column_numbers(std::span<const std::string> cells);

/// What the body's `columns` show.
Marks marks_in(const Sheet& sheet, std::span<const std::size_t> columns);

/// For each row of the body, its real numbers in `columns`.
std::vector<std::vector<double>> numbers_in(const Sheet& sheet,
                                            std::span<const std::size_t> columns);

}  // namespace yoke::io
