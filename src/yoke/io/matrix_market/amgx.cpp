#include "yoke/io/matrix_market/amgx.hpp"

#include <algorithm>
#include <string>

#include "yoke/io/errors.hpp"
#include "yoke/io/text/letter_case.hpp"
#include "yoke/io/text/records.hpp"

namespace yoke::io {

std::optional<AmgxBanner> amgx_banner_in(std::string_view comment) {
  comment.remove_prefix(std::min(comment.find_first_not_of(" \t"), comment.size()));
  if (!comment.starts_with("%%")) return std::nullopt;
  const std::string text = lower_case(comment.substr(2));
  Fields fields(text);
  const std::string_view name = fields.empty() ? "" : fields.word("");
  if (name != "amgx" && name != "nvamg") return std::nullopt;

  AmgxBanner banner;
  bool has_size = false;
  while (!fields.empty()) {
    const std::string_view word = fields.word("");
    if (word[0] >= '0' && word[0] <= '9') {
      const auto size = static_cast<int>(Fields(word).integer("block size", 1, 1024));
      if (has_size && size != banner.block_size) refuse("the blocks must be square");
      banner.block_size = size;
      has_size = true;
    }
    // AmgX passes over other words, and "sorted" makes no difference here.
    banner.has_diagonal |= word == "diagonal";
    banner.has_rhs |= word == "rhs";
    banner.has_solution |= word == "solution";
    banner.counts_from_zero |= word == "base0";
  }
  return banner;
}

void read_amgx_sections(TextFile& file, const AmgxBanner& banner, Shape shape, bool is_complex,
                        std::deque<Triplets>& entries, FileContents& read) {
  const Index size = banner.block_size;
  if (shape.rows != shape.columns || shape.rows % size != 0) {
    refuse("the matrix is {} x {}, but AmgX's must be square, in whole blocks of {}", shape.rows,
           shape.columns, size);
  }
  const auto parse = [](Fields& fields, Numbers& batch) {
    while (!fields.empty()) batch.append(fields.number("value"));
  };
  const std::int64_t first_line = file.line_number();
  const std::vector<double> all = joined(read_records<Numbers>(file, std::nullopt, parse)).values;

  // AmgX writes its length before each vector, and files from elsewhere may leave it out.
  const std::int64_t vectors = (banner.has_rhs ? 1 : 0) + (banner.has_solution ? 1 : 0);
  const std::int64_t values =
      ((banner.has_diagonal ? size : 0) + vectors) * shape.rows * (is_complex ? 2 : 1);
  const bool has_lengths = std::ssize(all) == values + vectors;
  const std::size_t first_vector = values - vectors * shape.rows * (is_complex ? 2 : 1);
  const bool is_cut = !has_lengths && first_vector < all.size() && all[first_vector] == shape.rows;
  if (!has_lengths && (std::ssize(all) != values || is_cut)) {
    refuse("line {}: {} numbers follow the entries, but the %%AMGX line calls for {}{}", first_line,
           all.size(), values + vectors,
           std::ssize(all) < values + vectors ? "; the file is truncated" : "");
  }

  auto next = all.begin();
  const auto take = [&](std::int64_t count) {
    Numbers numbers;
    for (std::int64_t k = 0; k < count; ++k) {
      numbers.values.push_back(*next++);
      if (is_complex) numbers.imaginary.push_back(*next++);
    }
    return numbers;
  };
  const auto take_vector = [&](const char* name) {
    if (has_lengths && *next++ != shape.rows) {
      refuse("the {} has the length {}, but the matrix has {} rows", name, next[-1], shape.rows);
    }
    Numbers numbers = take(shape.rows);
    return HostArray{shape.rows, 1, std::move(numbers.values), std::move(numbers.imaginary)};
  };
  if (banner.has_diagonal) {
    Triplets& diagonal = entries.emplace_back();
    diagonal.numbers = take(GlobalIndex{shape.rows} * size);
    for (Index row = 0; row < shape.rows; ++row) {
      for (Index column = 0; column < size; ++column) {
        diagonal.rows.push_back(row);
        diagonal.columns.push_back(row - row % size + column);
      }
    }
  }
  if (banner.has_rhs) read.rhs = take_vector("right-hand side");
  if (banner.has_solution) read.guess = take_vector("solution");
  if (size > 1) read.block_size = size;
}

}  // namespace yoke::io
