#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

// A small table as a spreadsheet saves it, whose separator and decimal mark follow from its cells.
// A refusal names the line, and leaves the file to the caller.
namespace yoke::io {

struct SheetRow {
  std::int64_t line;
  std::vector<std::string> cells;  // Without quotes or outer blanks. The last is not empty.
};

struct Sheet {
  char separator = ',';
  std::vector<SheetRow> headings;  // All that comes before the first row of numbers.
  std::vector<SheetRow> body;      // Without empty rows and comments.
};

Sheet read_sheet(const std::filesystem::path& path);

/// For each row of the body, its numbers in `columns`.
std::vector<std::vector<double>> numbers_in(const Sheet& sheet,
                                            std::span<const std::size_t> columns);

}  // namespace yoke::io
