#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/io/numbers.hpp"

// The cells of one line of a table, and the numbers in them.
namespace yoke::io {

/// The separator of a table with one column.
constexpr char no_separator = '\n';

/// How pandas writes a NaN in a table of one column.
constexpr std::string_view lone_empty_cell = R"("")";

/// The cells lack quotes and outer blanks, and the last is not empty. A comment after them is left
/// out. If the separator is a blank, it stands for any run of blanks.
std::vector<std::string> cells_of(std::string_view line, char separator);

/// Whether the cell is spelt like a real or complex number, with any marks.
bool looks_like_number(std::string_view cell);

/// Whether the cell stands for a number, if only a missing or spoilt one such as #N/A or 50%.
bool is_value(std::string_view cell);

/// Whether `mark` stands in `whole` just where thousands are set apart.
bool groups_thousands(std::string_view whole, char mark);

/// The decimal mark, if the cell allows only one: 1,5 and 1.234.567 do, and 1,500 does not.
std::optional<char> evident_decimal_mark(std::string_view cell);

/// What is known of a table's points and commas.
struct Marks {
  std::optional<char> decimal;
  bool trusts_points = false;  // Without `decimal`: whether 1.500 is one and a half.
};

double real_in(std::string_view cell, Marks marks);

/// Also takes a complex number, such as (1+2j) or 1 + 2i.
void append_number_in(std::string_view cell, Marks marks, Numbers& numbers);

}  // namespace yoke::io
