#include "yoke/io/columns.hpp"

#include <algorithm>
#include <cmath>

#include "yoke/io/contents.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/io/numbers.hpp"
#include "yoke/io/records.hpp"
#include "yoke/io/text_output.hpp"

namespace yoke::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

struct Rows : Numbers {
  bool commas_are_not_decimal = false;
};

void parse_complex(std::string_view word, Numbers& numbers) {
  std::size_t sign = word.find_last_of("+-");
  if (sign != nowhere && (word[sign - 1] == 'e' || word[sign - 1] == 'E')) {
    sign = word.find_last_of("+-", sign - 1);
  }
  if (sign == nowhere || sign < 2 || !word.ends_with("j)")) {
    refuse("{} is not a complex number such as (1+2j)", quote(word));
  }
  const double real = parse_number(word.substr(1, sign - 1));
  numbers.append(real, parse_number(word.substr(sign, word.size() - 2 - sign)));
}

void parse_cell(Fields& fields, Numbers& numbers) {
  if (fields.starts_with('(')) return parse_complex(fields.word("value"), numbers);
  numbers.append(fields.number("value"));
}

char separator_of(std::string_view row) {
  if (row.find(';') != nowhere) return ';';
  return row.find(',') != nowhere ? ',' : ' ';
}

void parse_separated_cells(std::string_view line, char separator, Rows& rows) {
  rows.commas_are_not_decimal |= line.find('.') != nowhere || line.find(", ") != nowhere;
  for (std::size_t begin = 0; begin <= line.size();) {
    const std::size_t end = std::min(line.find(separator, begin), line.size());
    Fields cell(line.substr(begin, end - begin));
    if (cell.empty()) refuse("a value is missing beside a '{}'", separator);
    parse_cell(cell, rows);
    cell.finish("one number in each column, with a point for decimals");
    begin = end + 1;
  }
}

/// Returns the number of columns.
std::int64_t parse_row(Fields& fields, char separator, Rows& rows) {
  const std::int64_t before = std::ssize(rows.values);
  if (separator != ' ') {
    parse_separated_cells(fields.rest(), separator, rows);
  } else {
    while (!fields.empty()) parse_cell(fields, rows);
  }
  return std::ssize(rows.values) - before;
}

std::int64_t count_columns(Fields first_row, char separator) {
  const bool is_wordy = Fields(first_row).word("value").find_first_of("0123456789") == nowhere;
  try {
    Rows unused;
    return parse_row(first_row, separator, unused);
  } catch (const InputError& error) {
    if (!is_wordy) throw;
    refuse("{} (a title or a heading must start with #)", error.what());
  }
}

}  // namespace

HostArray read_columns(TextFile& file, const ExpectedShape& expected) {
  const auto line = file.line();
  if (!line) refuse("the file is empty: it holds no numbers");
  const Fields first_row(*line);
  const std::int64_t first_line = file.line_number();
  const char separator = separator_of(first_row.rest());
  const auto columns = at_line(first_line, [&] { return count_columns(first_row, separator); });

  const auto batches = read_records<Rows>(file, std::nullopt, [&](Fields& fields, Rows& rows) {
    if (const std::int64_t found = parse_row(fields, separator, rows); found != columns) {
      refuse("this row has length {}, but the row on line {} has length {}", found, first_line,
             columns);
    }
  });
  if (separator == ',' && columns == 2 &&
      std::ranges::none_of(batches, &Rows::commas_are_not_decimal)) {
    refuse(
        "line {}: a comma could be a decimal mark or separate two columns; write decimals with a "
        "point, or put a blank after the comma",
        first_line);
  }

  Numbers all = joined(batches);
  const Shape shape = at_line(file.line_number() - 1, [&] {
    return checked_shape(std::ssize(all.values) / columns, columns, expected);
  });
  HostArray array{shape.rows, shape.columns, std::move(all.values), std::move(all.imaginary)};
  reorder_by_columns(array);
  return array;
}

void write_columns(OutputFile& file, const HostArray& array, std::string_view separator) {
  write_in_parallel(file, std::ssize(array.values),
                    [&](GlobalIndex begin, GlobalIndex end, std::string& text) {
                      for (GlobalIndex cell = begin; cell < end; ++cell) {
                        const GlobalIndex column = cell % array.columns;
                        const GlobalIndex at = column * array.rows + cell / array.columns;
                        if (array.is_complex()) {
                          text += '(';
                          append_number(text, array.values[at]);
                          if (!std::signbit(array.imaginary[at])) text += '+';
                          append_number(text, array.imaginary[at]);
                          text += "j)";
                        } else {
                          append_number(text, array.values[at]);
                        }
                        text += column + 1 < array.columns ? separator : "\n";
                      }
                    });
}

}  // namespace yoke::io
