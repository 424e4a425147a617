#include "yoke/io/text/fields.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "yoke/io/errors.hpp"

namespace yoke::io {
namespace {

bool is_sign(char c) { return c == '+' || c == '-'; }

/// Rewrites a number as std::from_chars takes it.
std::string standard_spelling(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && !is_sign(word[1])) word.remove_prefix(1);
  std::string text(word);
  std::ranges::replace_if(
      text, [](char c) { return c == 'D' || c == 'd' || c == 'E'; }, 'e');

  // Fortran drops the letter to make room for an exponent of three digits.
  constexpr std::size_t exponent_length = 4;
  if (text.size() > exponent_length) {
    const std::size_t sign = text.size() - exponent_length;
    if (is_sign(text[sign]) && text.find('.') < sign && text[sign - 1] != 'e') {
      text.insert(sign, 1, 'e');
    }
  }
  return text;
}

[[noreturn]] void refuse_as_number(std::string_view word) {
  const auto holds = [&](char c) { return word.find(c) != std::string_view::npos; };
  std::string_view advice;
  if (holds('\r')) {
    advice = "; end lines with LF or CRLF";
  } else if (holds(',') || holds(';')) {
    advice = "; write decimals with a point, and put blanks between numbers";
  }
  refuse("{} is not a number{}", quote(word), advice);
}

}  // namespace

bool is_spreadsheet_error(std::string_view text) {
  constexpr std::array errors{"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return std::ranges::any_of(errors, [&](const char* error) { return text.starts_with(error); });
}

double parse_number(std::string_view word) {
  const std::string text = standard_spelling(word);
  const char* const end = text.data() + text.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc::invalid_argument || stop != end) refuse_as_number(word);

  if (error == std::errc::result_out_of_range) {
    // The same error stands for a number too small, which rounds to zero, and one too large.
    long double wide = 0;
    if (std::from_chars(text.data(), end, wide).ec != std::errc{} || std::abs(wide) > 1) {
      refuse("{} is not finite in double precision", quote(word));
    }
    return static_cast<double>(wide);
  }
  if (!std::isfinite(value)) {
    refuse("{} is {}; every value must be finite", quote(word),
           std::isnan(value) ? "NaN" : "infinite");
  }
  return value;
}

std::string_view Fields::rest() const {
  Fields ahead = *this;
  while (!ahead.empty()) ahead.word("");
  return {next_, ahead.next_};
}

std::string_view Fields::word(std::string_view what) {
  if (empty()) refuse("the {} is missing; the line is truncated", what);
  const char* const stop = std::find_if(next_, end_, is_blank);
  const std::string_view text(next_, stop);
  skip_blanks(stop);
  return text;
}

// Programs that keep entries in a table of doubles write an index as 1.0 or 1.0e+00.
std::int64_t Fields::unusual_integer(std::string_view what, std::int64_t least, std::int64_t most) {
  const std::string_view text = word(what);
  const double value = at_place(what, [&] { return parse_number(text); });
  if (value != std::floor(value)) refuse("the {} {} is not a whole number", what, quote(text));
  if (value < static_cast<double>(least) || value > static_cast<double>(most)) {
    refuse("the {} {} is out of range: it must be from {} to {}", what, text.substr(0, 40), least,
           most);
  }
  return static_cast<std::int64_t>(value);
}

void Fields::refuse_surplus(std::string_view expected) {
  refuse("unexpected {}: the line should hold only {}", quote(word("")), expected);
}

}  // namespace yoke::io
