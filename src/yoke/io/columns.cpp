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

void parse_cells_between_commas(std::string_view line, Rows& rows) {
  rows.commas_are_not_decimal |= line.find('.') != nowhere || line.find(", ") != nowhere;
  for (std::size_t begin = 0; begin <= line.size();) {
    const std::size_t end = std::min(line.find(',', begin), line.size());
    Fields cell(line.substr(begin, end - begin));
    if (cell.empty()) refuse("a value is missing beside a comma");
    parse_cell(cell, rows);
    cell.finish("one number between commas, with a point for decimals");
    begin = end + 1;
  }
}

/// Returns the number of columns.
std::int64_t parse_row(Fields& fields, bool has_commas, Rows& rows) {
  const std::int64_t before = std::ssize(rows.values);
  if (has_commas) {
    parse_cells_between_commas(fields.rest(), rows);
  } else {
    while (!fields.empty()) parse_cell(fields, rows);
  }
  return std::ssize(rows.values) - before;
}

std::int64_t count_columns(Fields first_row, bool has_commas) {
  try {
    Rows unused;
    return parse_row(first_row, has_commas, unused);
  } catch (const InputError& error) {
    refuse("{} (a title or a heading must start with #)", error.what());
  }
}

}  // namespace

HostArray read_columns(TextFile& file, const ExpectedShape& expected) {
  const auto line = file.line();
  if (!line) refuse("the file is empty: it holds no numbers");
  const Fields first_row(*line);
  const std::int64_t first_line = file.line_number();
  const bool has_commas = first_row.rest().find(',') != nowhere;
  const auto columns = at_line(first_line, [&] { return count_columns(first_row, has_commas); });

  const auto batches = read_records<Rows>(file, std::nullopt, [&](Fields& fields, Rows& rows) {
    if (const std::int64_t found = parse_row(fields, has_commas, rows); found != columns) {
      refuse("this row has length {}, but the row on line {} has length {}", found, first_line,
             columns);
    }
  });
  if (has_commas && columns == 2 && std::ranges::none_of(batches, &Rows::commas_are_not_decimal)) {
    refuse(
        "line {}: a comma could be a decimal mark or part two columns; write decimals with a "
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
