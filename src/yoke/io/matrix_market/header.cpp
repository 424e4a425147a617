#include "yoke/io/matrix_market/header.hpp"

#include <initializer_list>
#include <limits>
#include <utility>

#include "yoke/io/errors.hpp"
#include "yoke/io/memory_check.hpp"
#include "yoke/io/text/fields.hpp"
#include "yoke/io/text/letter_case.hpp"
#include "yoke/io/triplets.hpp"

namespace yoke::io {
namespace {

template <class Value>
Value choose(Fields& fields, std::string_view what,
             std::initializer_list<std::pair<std::string_view, Value>> choices) {
  const std::string_view word = fields.word(what);
  std::string names;
  for (const auto& [name, value] : choices) {
    if (name == lower_case(word)) return value;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  }
  refuse("the {} {} is not one of {}", what, quote(word), names);
}

Banner parse_banner(Fields& fields, std::int64_t line) {
  using enum ValueKind;
  using enum Symmetry;
  Banner banner{line};
  banner.is_vector = choose<bool>(fields, "object", {{"matrix", false}, {"vector", true}});
  banner.is_coordinate = choose<bool>(fields, "format", {{"coordinate", true}, {"array", false}});
  banner.kind = choose<ValueKind>(fields, "field",
                                  {{"real", real},
                                   {"double", real},
                                   {"integer", real},
                                   {"unsigned-integer", real},
                                   {"complex", complex},
                                   {"pattern", pattern}});
  banner.symmetry = choose<Symmetry>(fields, "symmetry",
                                     {{"general", general},
                                      {"symmetric", symmetric},
                                      {"skew-symmetric", skew_symmetric},
                                      {"hermitian", hermitian}});
  fields.finish("the object, format, field and symmetry");
  if (banner.is_vector && banner.symmetry != general) refuse("a vector can have no symmetry");
  if (!banner.is_coordinate && banner.kind == pattern) refuse("an array cannot be a pattern");
  return banner;
}

/// The fields after "%%MatrixMarket", if the comment starts so.
std::optional<Fields> banner_in(std::string_view comment) {
  comment.remove_prefix(std::min(comment.find_first_not_of("% \t"), comment.size()));
  Fields fields(comment);
  if (fields.empty() || lower_case(fields.word("")) != "matrixmarket") return std::nullopt;
  return fields;
}

std::int64_t entries_of_array(Shape shape, Symmetry symmetry) {
  if (symmetry == Symmetry::general) return shape.elements();
  const std::int64_t below_diagonal = (shape.elements() - shape.rows) / 2;
  return symmetry == Symmetry::skew_symmetric ? below_diagonal : below_diagonal + shape.rows;
}

SizeLine parse_size_line(Fields fields, const Banner& banner, const ExpectedShape& expected) {
  constexpr std::int64_t most = std::numeric_limits<Index>::max();
  constexpr std::int64_t most_entries = 1'000'000'000'000'000'000;
  const std::int64_t rows = fields.integer("number of rows", 0, most);
  const std::int64_t columns = banner.is_vector ? 1 : fields.integer("number of columns", 0, most);
  const std::int64_t listed =
      banner.is_coordinate ? fields.integer("number of entries", 0, most_entries) : 0;
  fields.finish(banner.is_coordinate ? "the size and the number of entries" : "the array's size");

  if (banner.symmetry != Symmetry::general && rows != columns) {
    refuse("the banner names a symmetry, but the matrix is not square: it is {} x {}", rows,
           columns);
  }
  const Shape shape = checked_shape(rows, columns, expected);
  return {shape, banner.is_coordinate ? listed : entries_of_array(shape, banner.symmetry)};
}

}  // namespace

bool has_banner(TextFile& file) {
  return std::ranges::any_of(file.comments_ahead(), [](std::string_view comment) {
    return banner_in(comment) || amgx_banner_in(comment);
  });
}

Banner read_banner(TextFile& file) {
  std::optional<Banner> banner;
  std::optional<AmgxBanner> amgx;
  for (auto line = file.line(); line && Fields(*line).empty(); line = file.line()) {
    at_line(file.line_number(), [&] {
      auto fields = banner ? std::nullopt : banner_in(*line);
      if (fields) banner = parse_banner(*fields, file.line_number());
      if (!amgx) amgx = amgx_banner_in(*line);
    });
    file.skip_line();
  }
  if (!banner) {
    refuse(
        "line 1: the banner is missing; the file must start with a line such as '%%MatrixMarket "
        "matrix coordinate real general'");
  }
  if (banner->is_coordinate && !banner->is_vector) banner->amgx = amgx;
  return *banner;
}

SizeLine read_size_line(TextFile& file, const Banner& banner, const ExpectedShape& expected) {
  const auto line = file.line();
  if (!line) {
    refuse("line {}: the file ends before the line with its size; it is truncated",
           file.line_number() - 1);
  }
  const SizeLine size = at_line(file.line_number(), [&] {
    const SizeLine parsed = parse_size_line(Fields(*line), banner, expected);
    constexpr std::int64_t shortest_entry = 2;  // A digit and a line end.
    if (parsed.entries > file.most_bytes() / shortest_entry) {
      refuse(
          "the header claims {} entries, more than the file can hold; it is wrong, or the file is "
          "truncated",
          parsed.entries);
    }
    const auto entries = static_cast<double>(parsed.entries);
    check_memory(banner.is_coordinate
                     ? Triplets::bytes_each * entries + bytes_of_rows(parsed.shape, expected)
                     : Numbers::bytes_each * entries,
                 fmt::format("a {} x {} matrix with {} entries", parsed.shape.rows,
                             parsed.shape.columns, parsed.entries));
    return parsed;
  });
  file.skip_line();
  return size;
}

}  // namespace yoke::io
