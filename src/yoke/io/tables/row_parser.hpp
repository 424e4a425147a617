#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "yoke/io/numbers.hpp"
#include "yoke/io/tables/sheet.hpp"

namespace yoke::io {

/// The numbers of some rows of a table, one row after another.
struct Rows : Numbers {
  bool has_clear_row = false;  // One whose commas can only part cells.
};

/// Reads the rows of a table in the form that its top shows. It passes over empty columns at the
/// left, and over labels and notes that have a heading.
class RowParser {
 public:
  /// `top` must have a body.
  explicit RowParser(const Sheet& top);

  /// The columns of numbers.
  [[nodiscard]] std::size_t width() const { return width_; }
  /// One for each of those, from the heading or comment above them; or none.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  void parse(std::vector<std::string> cells, Rows& rows) const;
  void parse(std::string_view line, Rows& rows) const;

 private:
  enum class Column { numbers, words, empty };

  void find_columns(const Sheet& top);
  [[nodiscard]] Column column(std::size_t c) const {
    return c < columns_.size() ? columns_[c] : Column::numbers;
  }
  bool parse_plain(std::string_view line, Rows& rows) const;

  char separator_;
  std::int64_t first_line_;
  std::vector<Column> columns_;
  std::vector<std::string> names_;
  std::size_t width_ = 0;
  Marks marks_;
  bool is_plain_ = false;
};

}  // namespace yoke::io
