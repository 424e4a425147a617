#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/io/streams/byte_source.hpp"

namespace yoke::io {

/// Removes the first line from `text`, and returns it without its LF or CRLF.
inline std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

inline std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

/// Text whose header is read line by line, and whose body is then read in chunks.
class TextFile {
 public:
  static constexpr std::int64_t chunk_bytes = 1 << 19;

  explicit TextFile(ByteSource& source);

  /// The line at hand, valid until another is asked for; nothing at the end of the file.
  std::optional<std::string_view> line();
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }
  void skip_line();

  /// The comments that come next, as far as one chunk holds them. They stay unread.
  std::vector<std::string_view> comments_ahead();

  /// Puts the next whole lines into `chunk`, which is left empty at the end of the file.
  void read_chunk(std::string& chunk);

  /// Makes the tail of the last chunk the next to be read.
  void put_back(std::string_view lines);

  /// Only the parser of the chunks knows how many lines they held.
  void count_lines(std::int64_t lines) { line_number_ += lines; }

  [[nodiscard]] std::int64_t most_bytes() const { return source_.most_bytes(); }

  /// Once all is read: whether the file ends in a number with no line end, and so may lack digits.
  [[nodiscard]] bool may_be_cut_short() const { return may_be_cut_short_; }

 private:
  void read_from_source(std::string& chunk);

  ByteSource& source_;
  std::string header_chunk_;
  std::string_view unread_;   // The tail of `header_chunk_`.
  std::string partial_line_;  // What followed the last whole line that was read.
  std::int64_t line_number_ = 1;
  bool seems_typed_ = false;
  bool may_be_cut_short_ = false;
};

}  // namespace yoke::io
