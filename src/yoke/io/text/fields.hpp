#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "yoke/core/index.hpp"

namespace yoke::io {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// Whether `text` starts with the likes of #N/A, which is a missing value and not a comment.
bool is_spreadsheet_error(std::string_view text);

/// Reads a finite number in any spelling of C or Fortran, such as +1.5, 1.5D-3 or 0.15-102.
double parse_number(std::string_view word);

/// The blank-separated fields of one line, taken from left to right. A comment ends the line.
/// `what` names a field in messages.
class Fields {
 public:
  explicit Fields(std::string_view line) : next_(line.data()), end_(line.data() + line.size()) {
    skip_blanks(next_);
  }

  [[nodiscard]] bool empty() const {
    return next_ == end_ || *next_ == '%' ||
           (*next_ == '#' && !is_spreadsheet_error({next_, end_}));
  }

  [[nodiscard]] bool starts_with(char c) const { return next_ != end_ && *next_ == c; }

  /// All that is left, up to any comment.
  [[nodiscard]] std::string_view rest() const;

  /// All that is left, with any comment.
  [[nodiscard]] std::string_view unread() const { return {next_, end_}; }

  std::string_view word(std::string_view what);

  double number(std::string_view what) {
    double value = 0;
    const auto [stop, error] = std::from_chars(next_, end_, value);
    if (error != std::errc{} || !ends_field(stop) || !std::isfinite(value)) {
      return parse_number(word(what));
    }
    skip_blanks(stop);
    return value;
  }

  /// A whole number from `least` to `most`.
  std::int64_t integer(std::string_view what, std::int64_t least, std::int64_t most) {
    std::int64_t value = 0;
    const auto [stop, error] = std::from_chars(next_, end_, value);
    if (error != std::errc{} || !ends_field(stop) || value < least || value > most) {
      return unusual_integer(what, least, most);
    }
    skip_blanks(stop);
    return value;
  }

  /// An index that the file counts from `base`, counted from 0.
  Index index(std::string_view what, Index count, int base = 1) {
    return static_cast<Index>(integer(what, base, count - 1 + base) - base);
  }

  /// Refuses any further field. `expected` says what the line should hold.
  void finish(std::string_view expected) {
    if (!empty()) refuse_surplus(expected);
  }

 private:
  [[nodiscard]] bool ends_field(const char* at) const { return at == end_ || is_blank(*at); }

  void skip_blanks(const char* from) {
    while (from != end_ && is_blank(*from)) ++from;
    next_ = from;
  }

  std::int64_t unusual_integer(std::string_view what, std::int64_t least, std::int64_t most);
  [[noreturn]] void refuse_surplus(std::string_view expected);

  const char* next_;
  const char* end_;
};

}  // namespace yoke::io
