#include "yoke/io/tables/octave_text.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "yoke/io/errors.hpp"
#include "yoke/io/text/records.hpp"
#include "yoke/io/triplets.hpp"

namespace yoke::io {
namespace {

constexpr std::string_view name_key = "# name:";
constexpr std::string_view type_key = "# type:";

struct Variable {
  std::int64_t line = 0;
  std::string type;
  std::int64_t rows = -1;
  std::int64_t columns = -1;
  std::int64_t entries = -1;
};

void parse_keyword(std::string_view line, Variable& variable) {
  const auto take = [&](std::string_view key, std::int64_t& count, std::int64_t most) {
    if (line.starts_with(key)) count = Fields(line.substr(key.size())).integer("count", 0, most);
  };
  take("# rows:", variable.rows, std::numeric_limits<Index>::max());
  take("# columns:", variable.columns, std::numeric_limits<Index>::max());
  take("# nnz:", variable.entries, std::int64_t{1} << 53);
  if (line.starts_with(type_key)) variable.type = Fields(line.substr(type_key.size())).rest();
}

Variable read_keywords(TextFile& file) {
  Variable variable;
  for (auto line = file.line(); line && Fields(*line).empty(); line = file.line()) {
    if (line->starts_with(type_key)) variable.line = file.line_number();
    at_line(file.line_number(), [&] { parse_keyword(*line, variable); });
    file.skip_line();
  }
  const std::string& type = variable.type;
  if (type.ends_with("scalar")) variable.rows = variable.columns = 1;
  const auto has = [&](const char* word) { return type.find(word) != std::string::npos; };
  if (!(has("matrix") || has("scalar")) || has("diagonal") || has("permutation") ||
      std::min(variable.rows, variable.columns) < 0 || has("sparse") != (variable.entries >= 0)) {
    refuse(
        "line {}: this variable of Octave, a {}, is no plain matrix with rows and columns; save "
        "sparse(double(v)) in its place",
        variable.line, quote(type));
  }
  return variable;
}

/// A complex number is "(1,2)".
void parse_value(Fields& fields, Numbers& numbers) {
  if (!fields.starts_with('(')) return numbers.append(fields.number("value"));
  const std::string_view word = fields.word("value");
  const std::size_t comma = word.find(',');
  if (comma == std::string_view::npos || !word.ends_with(')')) {
    refuse("{} is not a complex number such as (1,2)", quote(word));
  }
  const double real = parse_number(word.substr(1, comma - 1));
  numbers.append(real, parse_number(word.substr(comma + 1, word.size() - comma - 2)));
}

HostMatrix read_sparse(TextFile& file, Shape shape, std::int64_t entries) {
  const auto parse = [&](Fields& fields, Triplets& batch) {
    batch.rows.push_back(fields.index("row index", shape.rows));
    batch.columns.push_back(fields.index("column index", shape.columns));
    parse_value(fields, batch.numbers);
    fields.finish("one entry");
  };
  auto batches = read_records<Triplets>(file, entries, parse, Surplus::left);
  if (std::ranges::any_of(batches,
                          [](const Triplets& b) { return !b.numbers.imaginary.empty(); })) {
    for (Triplets& batch : batches) batch.numbers.imaginary.resize(batch.size());
  }
  return gather_rows(shape, batches);
}

HostArray read_full(TextFile& file, Shape shape) {
  const auto parse = [&](Fields& fields, Numbers& batch) {
    for (Index column = 0; column < shape.columns; ++column) parse_value(fields, batch);
    fields.finish("a value for each column");
  };
  Numbers all = joined(read_records<Numbers>(file, shape.rows, parse, Surplus::left));
  HostArray array{shape.rows, shape.columns, std::move(all.values), std::move(all.imaginary)};
  reorder_by_columns(array);
  return array;
}

}  // namespace

bool is_octave_text(TextFile& file) {
  const auto comments = file.comments_ahead();
  const auto are_name_and_type = [](std::string_view line, std::string_view next) {
    return line.starts_with(name_key) && next.starts_with(type_key);
  };
  const auto name = std::ranges::adjacent_find(comments, are_name_and_type);
  // People also write such words above their own columns.
  return name != comments.end() && (comments.front().starts_with("# Created by Octave") ||
                                    name[1].ends_with("matrix") || name[1].ends_with("scalar"));
}

Contents read_octave_text(TextFile& file, const ExpectedShape& expected) {
  const Variable variable = read_keywords(file);
  const Shape shape = at_line(variable.line, [&] {
    const Shape checked = checked_shape(variable.rows, variable.columns, expected);
    check_memory(bytes_of_rows(checked, expected), "a matrix with so many rows");
    return checked;
  });
  Contents contents = variable.entries >= 0 ? Contents(read_sparse(file, shape, variable.entries))
                                            : Contents(read_full(file, shape));
  for (auto line = file.line(); line; file.skip_line(), line = file.line()) {
    if (line->starts_with(name_key)) {
      refuse("line {}: this is a second variable of Octave; save each in a file of its own",
             file.line_number());
    }
    if (!Fields(*line).empty()) {
      refuse("line {}: more entries than the header promises", file.line_number());
    }
  }
  return contents;
}

}  // namespace yoke::io
