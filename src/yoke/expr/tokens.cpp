#include "yoke/expr/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "yoke/core/error.hpp"

namespace yoke {
namespace {

bool is_digit(char symbol) { return symbol >= '0' && symbol <= '9'; }

bool is_in_names(char symbol) {
  return is_digit(symbol) || symbol == '_' || (symbol >= 'a' && symbol <= 'z') ||
         (symbol >= 'A' && symbol <= 'Z');
}

[[noreturn]] void refuse_character(std::string_view rest, int column) {
  // What word processors and other languages have in place of our symbols.
  static constexpr std::pair<std::string_view, std::string_view> replacements[] = {
      {"\u2212", "the plain minus '-'"},
      {"\u2013", "the plain minus '-'"},
      {"\u2014", "the plain minus '-'"},
      {"\u00d7", "'*'"},
      {"\u00b7", "'*'"},
      {"\u22c5", "'*'"},
      {"\u00f7", "'/'"},
      {"\u03c0", "'pi'"},
      {"\u00b2", "'^2'"},
      {"\u00b3", "'^3'"},
      {"\u2264", "'<='"},
      {"\u2265", "'>='"},
      {"\u00a0", "a plain space"},
      {"=", "'==' to compare"},
      {"&", "'and'"},
      {"|", "'or', or abs(a)"},
      {"%", "mod(a, b)"},
      {"?", "if(condition, a, b)"},
      {"[", "round brackets"},
      {"{", "round brackets"}};
  for (const auto& [typed, meant] : replacements) {
    if (rest.starts_with(typed)) {
      refuse_at_column(column,
                       fmt::format("'{}' is not part of a formula; write {}", typed, meant));
    }
  }
  const auto first = static_cast<unsigned char>(rest.front());
  if (first < ' ') refuse_at_column(column, "a control character is not part of a formula");
  std::size_t length = 1;
  while (length < rest.size() && (rest[length] & 0xC0) == 0x80) ++length;
  refuse_at_column(column, fmt::format("'{}' is not part of a formula", rest.substr(0, length)));
}

Token number_at(std::string_view rest, int column) {
  double number = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  const std::string_view text(rest.data(), end);
  if (error != std::errc()) {
    refuse_at_column(column, fmt::format("{} is beyond the range of a double", text));
  }
  return {TokenKind::number, text, column, number};
}

Token token_at(std::string_view rest, int column, bool is_on_grid) {
  if (is_on_grid && (rest[0] == '[' || rest[0] == ']')) {
    return {TokenKind::symbol, rest.substr(0, 1), column};
  }
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return number_at(rest, column);
  }
  if (is_in_names(rest[0])) {
    return {TokenKind::name, {rest.begin(), std::ranges::find_if_not(rest, is_in_names)}, column};
  }
  for (const std::string_view symbol : {"**", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*",
                                        "/", "^", "<", ">", "(", ")", ","}) {
    if (rest.starts_with(symbol)) return {TokenKind::symbol, rest.substr(0, symbol.size()), column};
  }
  refuse_character(rest, column);
}

}  // namespace

std::vector<Token> tokens_of(std::string_view text, bool is_on_grid) {
  std::vector<Token> tokens;
  // Bytes count as columns, since the first character of several bytes is an error.
  std::size_t at = 0;
  while ((at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos) {
    tokens.push_back(token_at(text.substr(at), static_cast<int>(at) + 1, is_on_grid));
    at += tokens.back().text.size();
  }
  tokens.push_back({TokenKind::end, {}, static_cast<int>(text.size()) + 1});
  return tokens;
}

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_in_names);
}

void refuse_at_column(int column, std::string_view cause) {
  throw InputError(fmt::format("column {}: {}", column, cause));
}

}  // namespace yoke
