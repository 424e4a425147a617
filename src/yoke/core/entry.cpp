#include "yoke/core/entry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "yoke/core/error.hpp"
#include "yoke/core/nearest_word.hpp"

namespace yoke {

std::string Entry::key_of(std::string_view child) const {
  return key.empty() ? std::string(child) : fmt::format("{}.{}", key, child);
}

const Entry* Entry::find(std::string_view child) const {
  const auto found = std::ranges::find(as_table(), child, &Entry::name);
  return found == items.end() ? nullptr : &*found;
}

const std::vector<Entry>& Entry::as_table() const {
  if (kind != Kind::table) refuse_for_not_being("a table");
  return items;
}

bool Entry::as_flag() const {
  if (kind != Kind::flag) refuse_for_not_being("true or false");
  return number != 0;
}

double Entry::as_number(const KeyRange& range, bool is_whole) const {
  const bool in_range = number >= range.lowest && number <= range.highest;
  if (kind != Kind::number || !in_range || (is_whole && number != std::floor(number))) {
    refuse_for_not_being(range.in_words);
  }
  return number;
}

std::size_t Entry::as_choice(std::span<const std::string_view> words) const {
  if (kind != Kind::text) refuse_for_not_being(fmt::format("one of {}", fmt::join(words, ", ")));
  const auto found = std::ranges::find(words, text);
  if (found != words.end()) return found - words.begin();
  refuse(fmt::format("unknown value '{}' for {}{} The values are {}", text, key,
                     did_you_mean(text, nearest_word(text, words)), fmt::join(words, ", ")));
}

void Entry::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place, cause));
}

void Entry::refuse_for_not_being(std::string_view wanted) const {
  std::string given = text;
  if (kind == Kind::text) given = fmt::format("the text '{}'", text);
  if (kind == Kind::table) given = "a table";
  if (kind == Kind::list) given = fmt::format("a list of {}", items.size());
  refuse(fmt::format("{} must be {}, not {}", key, wanted, given));
}

void Entry::refuse_unknown_key(std::string_view meant) const {
  refuse(fmt::format("unknown key '{}'{}", key, did_you_mean(name, meant)));
}

}  // namespace yoke
