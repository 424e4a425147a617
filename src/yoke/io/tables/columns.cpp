#include "yoke/io/tables/columns.hpp"

#include <algorithm>
#include <cmath>

#include "yoke/io/errors.hpp"
#include "yoke/io/tables/index_column.hpp"
#include "yoke/io/tables/row_parser.hpp"
#include "yoke/io/text/letter_case.hpp"
#include "yoke/io/text/records.hpp"
#include "yoke/io/text/text_output.hpp"

namespace yoke::io {
namespace {

using Cells = std::vector<std::string>;

/// Without its index, pandas writes "0,1,2" above columns that have no names, and it gives each
/// real number a point or an exponent.
bool starts_with_column_numbers(const Sheet& top, const ExpectedShape& expected, Index rows) {
  const Cells& first = top.body[0].cells;
  const auto is_spelt_real = [](const std::string& cell) {
    return cell.find_first_of(".,ej") != std::string::npos;
  };
  const auto are_spelt_real = [&](const SheetRow& row) {
    return std::ranges::all_of(row.cells, is_spelt_real);
  };
  if (!top.headings.empty() || rows < 2 || top.separator == ' ' || !are_column_numbers(first)) {
    return false;
  }
  const bool are_real = std::all_of(top.body.begin() + 1, top.body.end(), are_spelt_real);
  if (expected.square) return rows == std::ssize(first) + 1;
  if (expected.rows) return rows == *expected.rows + 1 && (are_real || first.size() > 1);
  return are_real && first.size() > 1 && !top.pads_separators;
}

bool name_complex_parts(const Cells& names) {
  if (names.size() != 2) return false;
  const auto has_word = [](std::string_view name, std::initializer_list<std::string_view> words) {
    while (!name.empty()) {
      const std::string word = first_word(name);
      if (std::ranges::count(words, word) > 0) return true;
      name.remove_prefix(std::max<std::size_t>(word.size(), 1));
    }
    return false;
  };
  return has_word(names[0], {"re", "real"}) && has_word(names[1], {"im", "imag", "imaginary"});
}

/// Puts columns that are named x, y and z in that order.
void sort_axes(HostArray& table, const Cells& names) {
  std::string axes;
  for (const std::string& name : names)
    axes += first_word(name).size() == 1 ? first_word(name) : "?";
  const std::string_view sorted = std::string_view("xyz").substr(0, axes.size());
  if (table.is_complex() || axes == sorted || !std::ranges::is_permutation(axes, sorted)) return;
  const std::vector<double> given = table.values;
  for (std::size_t c = 0; c < axes.size(); ++c) {
    std::copy_n(&given[c * table.rows], table.rows,
                &table.values[sorted.find(axes[c]) * table.rows]);
  }
}

}  // namespace

FileContents read_columns(TextFile& file, const ExpectedShape& expected) {
  const Sheet top = read_top_of_sheet(file);
  if (top.body.empty()) {
    const SheetRow* last = top.last_heading();
    if (last == nullptr) refuse("the file is empty: it holds no numbers");
    refuse("line {}: {} is not a number, and no line above it holds a row of numbers", last->line,
           quote(last->cells.back()));
  }
  const RowParser parser(top);
  Rows first_rows;
  first_rows.has_clear_row = top.pads_separators;
  for (const SheetRow& row : top.body) {
    at_line(row.line, [&] { parser.parse(row.cells, first_rows); });
  }
  auto batches = read_records<Rows>(
      file, std::nullopt, [&](Fields& fields, Rows& rows) { parser.parse(fields.unread(), rows); });
  batches.push_front(std::move(first_rows));

  Cells names = parser.names();
  const std::int64_t first_line = top.body[0].line;
  if (top.separator == ',' && names.empty() &&
      std::ranges::none_of(batches, &Rows::has_clear_row)) {
    refuse(
        "line {}: a comma could be a decimal mark, set thousands apart or separate two columns; "
        "write numbers with a point alone, or put a blank after a comma that separates",
        first_line);
  }

  Numbers all = joined(batches);
  batches.clear();
  const auto width = static_cast<std::int64_t>(parser.width());
  Shape shape = checked_shape(std::ssize(all.values) / width, width, {});
  std::vector<std::string> warnings;
  if (starts_with_column_numbers(top, expected, shape.rows)) {
    for (std::vector<double>* part : {&all.values, &all.imaginary}) {
      if (!part->empty()) part->erase(part->begin(), part->begin() + width);
    }
    --shape.rows;
    names = top.body[0].cells;
    if (width == 1) {
      warnings.push_back(fmt::format(
          "line {}: there is one row too many, so this 0 was taken for the heading that pandas "
          "writes",
          first_line));
    }
  }
  HostArray table{shape.rows, shape.columns, std::move(all.values), std::move(all.imaginary)};
  reorder_by_columns(table);

  // R's write.table puts no name above its row numbers.
  const SheetRow* heading = top.last_heading();
  if (names.empty() && heading != nullptr && std::ssize(heading->cells) == width - 1 &&
      starts_with_count(table)) {
    names = heading->cells;
    names.insert(names.begin(), "");
  }
  at_line(first_line, [&] { remove_index(table, names, expected); });
  if (!expected.rows) sort_axes(table, names);
  if (name_complex_parts(names) && !table.is_complex()) {
    table.imaginary.assign(table.values.begin() + table.rows, table.values.end());
    table.values.resize(table.rows);
    table.columns = 1;
  }
  at_line(file.line_number() - 1, [&] { checked_shape(table.rows, table.columns, expected); });
  return {.first = std::move(table), .warnings = std::move(warnings)};
}

void write_columns(OutputFile& file, const HostArray& array, std::string_view separator) {
  // Without names, such a column would be read back as an index.
  if (starts_with_count(array)) {
    std::string names = "# x1";
    for (Index c = 2; c <= array.columns; ++c) names += fmt::format("{}x{}", separator, c);
    file.write(names + '\n');
  }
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
