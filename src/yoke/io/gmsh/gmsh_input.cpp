#include "yoke/io/gmsh/gmsh_input.hpp"

#include <cmath>

#include "yoke/io/errors.hpp"
#include "yoke/io/text/text_file.hpp"

namespace yoke::io {

std::string GmshInput::place() const {
  if (binary_) return fmt::format("byte {}", last_taken_ - bytes_.data());
  return fmt::format("line {}", 1 + std::count(bytes_.data(), last_taken_, '\n'));
}

std::optional<std::string_view> GmshInput::next_line() {
  while (!unread_.empty()) {
    last_taken_ = unread_.data();
    std::string_view text = take_line(unread_);
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    if (!text.empty()) return text;
  }
  return std::nullopt;
}

bool GmshInput::is_section_end(std::string_view text) const {
  return text.starts_with("$End") && text.substr(4) == section_;
}

std::optional<std::string_view> GmshInput::begin_section() {
  // Gmsh too passes over any text between sections.
  while (const auto text = next_line()) {
    if (text->starts_with("$End")) refuse("{} ends a section that did not begin", quote(*text));
    if (text->starts_with('$')) return section_ = text->substr(1);
  }
  return std::nullopt;
}

void GmshInput::end_section() {
  const auto text = next_line();
  if (!text) refuse("the file ends before $End{}; it is truncated", section_);
  if (!is_section_end(*text)) {
    refuse("expected $End{} but found {}; a count is too small or the file is damaged", section_,
           quote(*text));
  }
}

void GmshInput::skip_section() {
  const char* const start = last_taken_;
  while (const auto text = next_line()) {
    if (is_section_end(*text)) return;
  }
  last_taken_ = start;
  refuse("the section {} never ends; the file is truncated or damaged", quote(section_));
}

std::string_view GmshInput::line() {
  const auto text = next_line();
  if (!text) refuse("the file ends inside ${}; it is truncated", section_);
  if (text->starts_with('$')) {
    refuse("{} comes early: ${} holds less than its counts promise", quote(*text), section_);
  }
  return *text;
}

void GmshInput::begin_binary(int size_bytes) {
  binary_ = true;
  size_bytes_ = size_bytes;
  const auto one = take<std::int32_t>("mark of the byte order");
  swapped_ = one == 1 << 24;
  if (one != 1 && !swapped_) refuse("the mark of the byte order is damaged");
}

Index GmshInput::checked_count(std::int64_t count, std::string_view items, int values) const {
  // The shortest value is an int, or a digit and a blank.
  const std::int64_t room = std::ssize(unread_) + std::ssize(fields_.rest()) + 1;
  if (count > room / (values * (binary_ ? 4 : 2))) {
    refuse("the rest of the file is too short for {} {}; it is truncated or the count is wrong",
           count, items);
  }
  if (count > largest_int)
    refuse("{} {} are more than the {} supported", count, items, largest_int);
  return static_cast<Index>(count);
}

double GmshInput::number(std::string_view what) {
  return binary_ ? take<double>(what) : fields_.number(what);
}

Position GmshInput::position(FileTag node) {
  Position position;
  for (double& coordinate : position) {
    coordinate = number("coordinate");
    if (!std::isfinite(coordinate)) {
      refuse("node {} has the coordinate {}; every value must be finite", node, coordinate);
    }
  }
  return position;
}

void GmshInput::skip_doubles(int count, std::string_view what) {
  for (int k = 0; k < count; ++k) {
    if (binary_) {
      take<double>(what);
    } else {
      fields_.word(what);
    }
  }
}

void GmshInput::refuse_missing(std::string_view what) {
  refuse("the {} is missing; the file is truncated", what);
}

void GmshInput::refuse_range(std::int64_t value, std::string_view what, std::int64_t least,
                             std::int64_t most) {
  refuse("the {} {} is out of range: it must be from {} to {}", what, value, least, most);
}

}  // namespace yoke::io
