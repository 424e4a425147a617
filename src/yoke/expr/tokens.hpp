#pragma once

#include <string_view>
#include <vector>

namespace yoke {

enum class TokenKind { number, name, symbol, end };

struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text;
  int column = 1;
  double number = 0;
};

/// The words of a formula and an `end`. They point into `text`. Only a grid has square brackets.
std::vector<Token> tokens_of(std::string_view text, bool is_on_grid = false);

/// Letters, digits and underscores, with no digit first.
bool is_name(std::string_view text);

[[noreturn]] void refuse_at_column(int column, std::string_view cause);

}  // namespace yoke
