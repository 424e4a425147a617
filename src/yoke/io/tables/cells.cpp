#include "yoke/io/tables/cells.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "yoke/io/errors.hpp"
#include "yoke/io/text/fields.hpp"
#include "yoke/io/text/letter_case.hpp"

namespace yoke::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether the byte before `next` is a gap as in 1 234: digits end before it, and three follow.
bool is_gap_of_thousands(std::string_view text, std::size_t gap, std::size_t next) {
  if (gap == 0 || !is_digit(text[gap - 1])) return false;
  const std::size_t before = text.find_last_not_of(digits, gap - 1);
  if (before != nowhere && text[before] == '.') return false;
  return gap - (before + 1) <= 3 &&
         std::min(text.find_first_not_of(digits, next), text.size()) == next + 3;
}

/// Spreadsheets set thousands apart with spaces that do not break, and may print a true minus.
std::string with_plain_signs(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; at < line.size();) {
    const std::string_view rest = line.substr(at);
    if (rest.starts_with("\u2212")) {
      plain += '-';
      at += 3;
    } else if (rest.starts_with("\u00A0") || rest.starts_with("\u202F")) {
      const std::size_t next = at + (rest.starts_with("\u00A0") ? 2 : 3);
      plain += is_gap_of_thousands(line, at, next) ? '\'' : ' ';
      at = next;
    } else {
      plain += line[at++];
    }
  }
  return plain;
}

bool is_imaginary(std::string_view text) { return text.ends_with('i') || text.ends_with('j'); }

/// Where the imaginary part starts: at the last sign that is not that of an exponent.
std::size_t start_of_imaginary(std::string_view text) {
  std::size_t sign = text.find_last_of("+-");
  if (sign != nowhere && sign > 0 && (text[sign - 1] == 'e' || text[sign - 1] == 'E')) {
    sign = text.find_last_of("+-", sign - 1);
  }
  return sign == nowhere ? 0 : sign;
}

/// Joins what blanks have parted in MATLAB's 1 + 2i.
void join_complex_parts(std::vector<std::string>& cells) {
  std::size_t kept = 0;
  for (std::size_t c = 0; c < cells.size(); ++c) {
    std::string cell = std::move(cells[c]);
    if ((cell == "+" || cell == "-") && c + 1 < cells.size() && is_imaginary(cells[c + 1])) {
      cell += cells[++c];
    }
    const bool is_signed = cell.starts_with('+') || cell.starts_with('-');
    if (kept > 0 && is_signed && is_imaginary(cell) && start_of_imaginary(cell) == 0 &&
        !is_imaginary(cells[kept - 1])) {
      cells[kept - 1] += cell;
    } else {
      cells[kept++] = std::move(cell);
    }
  }
  cells.resize(kept);
}

/// A % that ends the line is rather a percentage.
bool starts_comment(std::string_view line, std::size_t at) {
  return (line[at] == '#' || line[at] == '%') && at > 0 && is_blank(line[at - 1]) &&
         Fields(line.substr(at)).empty() && line.find_first_of(digits) < at &&
         (line[at] == '#' || at + 1 < line.size());
}

bool looks_like_real(std::string_view cell) {
  if (cell.find_first_of(digits) == nowhere || cell.ends_with(',') ||
      cell.find_first_not_of("0123456789+-.,eEdD' ") != nowhere ||
      cell.find_first_of("eEdD") == 0) {
    return false;
  }
  for (std::size_t gap = cell.find(' '); gap != nowhere; gap = cell.find(' ', gap + 1)) {
    if (!is_gap_of_thousands(cell, gap, gap + 1)) return false;
  }
  return true;
}

/// The real and imaginary parts, if the cell is spelt like a complex number.
std::optional<std::array<std::string, 2>> complex_parts(std::string_view cell) {
  if (cell.starts_with('(') && cell.ends_with(')')) cell = cell.substr(1, cell.size() - 2);
  if (!is_imaginary(cell)) return std::nullopt;
  std::string text(cell.substr(0, cell.size() - 1));
  std::erase_if(text, is_blank);
  const std::size_t start = start_of_imaginary(text);
  std::array parts{start == 0 ? "0" : text.substr(0, start), text.substr(start)};
  if (parts[0].ends_with('+')) parts[0].pop_back();  // As in 1+-2j.
  if (!std::ranges::all_of(parts, looks_like_real)) return std::nullopt;
  return parts;
}

}  // namespace

std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::string plain;
  if (std::ranges::any_of(line, [](unsigned char c) { return c > 127; })) {
    line = plain = with_plain_signs(line);
  }
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  bool is_bracketed = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (!is_quoted && starts_comment(line, at)) break;
    // Blanks do not part a name from its unit, as in "B (T)  H (A / m)".
    if (c == '(' || c == '[') {
      is_bracketed = true;
      if (separator == ' ' && cells.size() > 1 && cells.back().empty() &&
          !is_value(cells[cells.size() - 2])) {
        cells.pop_back();
      }
    }
    if (c == ')' || c == ']') is_bracketed = false;
    const bool separates = separator == ' ' ? is_blank(c) && !is_bracketed : c == separator;
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (separates && !is_quoted) {
      if (separator != ' ' || !cells.back().empty()) cells.emplace_back();
    } else if (!is_blank(c) || !cells.back().empty()) {
      cells.back() += c;
    }
  }
  for (std::string& cell : cells) cell.erase(cell.find_last_not_of(" \t") + 1);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  if (separator == ' ') join_complex_parts(cells);
  return cells;
}

bool looks_like_number(std::string_view cell) {
  return looks_like_real(cell) || complex_parts(cell).has_value();
}

bool is_value(std::string_view cell) {
  // The bytes are those of signs, brackets, and the marks of euros and pounds.
  const std::size_t start = cell.find_first_not_of("+-.([$'~<>= \u20AC\u00A3");
  if (start == nowhere) return false;
  const std::string_view letter = cell.substr(start, 3);
  const bool is_wide_digit = letter >= "\uFF10" && letter <= "\uFF19";
  if (is_digit(cell[start]) || is_wide_digit || is_spreadsheet_error(cell)) return true;
  constexpr std::array gaps{"nan", "na", "n/a", "inf", "infinity", "null", "none"};
  return std::ranges::find(gaps, lower_case(cell.substr(start))) != gaps.end();
}

bool groups_thousands(std::string_view whole, char mark) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  if (whole.size() < 5 || whole.size() % 4 == 0 || whole.front() == '0') return false;
  for (std::size_t k = 0; k < whole.size(); ++k) {
    const bool is_gap = (whole.size() - k) % 4 == 0;
    if (is_gap ? whole[k] != mark : !is_digit(whole[k])) return false;
  }
  return true;
}

std::optional<char> evident_decimal_mark(std::string_view cell) {
  const std::size_t last = cell.find_last_of(".,");
  if (last == nowhere) return {};
  const char mark = cell[last];
  if (!groups_thousands(cell, mark)) return mark;
  if (cell.find(mark) == last) return {};
  return mark == '.' ? ',' : '.';
}

double real_in(std::string_view cell, Marks marks) {
  if (!looks_like_real(cell)) return parse_number(cell);
  std::optional<char> decimal = marks.decimal ? marks.decimal : evident_decimal_mark(cell);
  if (!decimal && cell.find_first_of(marks.trusts_points ? "," : ".,") != nowhere) {
    refuse(
        "the mark in {} could be for decimals or for thousands; write a fourth decimal, or no "
        "mark for thousands",
        quote(cell));
  }
  const std::size_t end = std::min(cell.find(decimal.value_or('.')), cell.size());
  std::string plain(cell.substr(0, end));
  if (const std::size_t gap = plain.find_first_of(".,' "); gap != nowhere) {
    const char mark = plain[gap];
    if (!groups_thousands(plain, mark)) {
      refuse("{} is not a number with '{}' for decimals, as others in the table have it",
             quote(cell), decimal.value_or('.'));
    }
    std::erase(plain, mark);
  }
  if (end < cell.size()) plain.append(".").append(cell.substr(end + 1));
  return parse_number(plain);
}

void append_number_in(std::string_view cell, Marks marks, Numbers& numbers) {
  if (const auto parts = complex_parts(cell)) {
    marks.trusts_points = true;  // What writes complex numbers does not group thousands.
    const double real = real_in((*parts)[0], marks);
    return numbers.append(real, real_in((*parts)[1], marks));
  }
  if (cell.starts_with('(')) refuse("{} is not a complex number such as (1+2j)", quote(cell));
  numbers.append(real_in(cell, marks));
}

}  // namespace yoke::io
