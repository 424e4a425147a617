#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace yoke {

/// The numbers that a key takes, both ends included.
struct KeyRange {
  double lowest;
  double highest;
  std::string_view in_words;
};

/// A value that the user gave in TOML, JSON or an option, with what a message needs to point at it.
/// Whatever refuses it throws InputError.
struct Entry {
  enum class Kind { table, list, text, number, flag, date, unset };

  Kind kind = Kind::table;
  std::string name;   // The last step of `key`.
  std::string key;    // The dotted path.
  std::string place;  // Such as "a.toml: line 3" or "--set".

  std::string text;          // Of a number, a flag or a date, as a message shows it.
  double number = 0;         // Of a flag, 0 or 1.
  std::vector<Entry> items;  // Of a table or a list, in the user's order.
  bool is_braced = false;    // Such a table stands for all of itself, not for changes to its keys.

  [[nodiscard]] std::string key_of(std::string_view child) const;
  /// Null if the table lacks it.
  [[nodiscard]] const Entry* find(std::string_view child) const;
  /// The value at the end of an assignment's path.
  Entry& last() { return items.empty() ? *this : items.back().last(); }

  // These refuse a value of another kind.
  [[nodiscard]] const std::vector<Entry>& as_table() const;
  [[nodiscard]] bool as_flag() const;
  [[nodiscard]] double as_number(const KeyRange& range, bool is_whole = false) const;
  /// Which of `words` the text is.
  [[nodiscard]] std::size_t as_choice(std::span<const std::string_view> words) const;

  [[noreturn]] void refuse(std::string_view cause) const;
  [[noreturn]] void refuse_for_not_being(std::string_view wanted) const;
  [[noreturn]] void refuse_unknown_key(std::string_view meant) const;
};

}  // namespace yoke
