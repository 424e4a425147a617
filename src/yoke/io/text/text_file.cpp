#include "yoke/io/text/text_file.hpp"

#include "yoke/io/errors.hpp"
#include "yoke/io/memory_check.hpp"
#include "yoke/io/text/fields.hpp"

namespace yoke::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Editors often leave out the last line end. A copy that broke off is long, or has long numbers.
bool seems_typed(std::string_view file) {
  if (file.size() >= 512) return false;
  std::string_view last_word;
  while (!file.empty()) {
    for (Fields fields(take_line(file)); !fields.empty();) {
      last_word = fields.word("");
      if (last_word.size() > 8) return false;
    }
  }
  return last_word.find_first_not_of("-0123456789") == nowhere;
}

bool ends_in_number(std::string_view line) {
  const std::size_t last = line.find_last_of("0123456789.");
  return last != nowhere && last + 1 == line.size() &&
         Fields(line).rest().size() == Fields(line).unread().size();
}

}  // namespace

TextFile::TextFile(ByteSource& source) : source_(source) {
  const auto first = line();
  // Excel's "CSV (Macintosh)" ends lines with CR alone, so that all of them are in this chunk.
  if (first && first->find('\r') != nowhere) {
    for (std::size_t at = 0; (at = header_chunk_.find('\r', at)) != nowhere; ++at) {
      if (header_chunk_[at + 1] != '\n') header_chunk_[at] = '\n';
    }
  }
  unread_ = without_byte_order_mark(unread_);
  if (!first) return;
  // A file this short may come in two chunks, the second being a last line that has no end.
  seems_typed_ = header_chunk_.size() < 512 && seems_typed(std::string(unread_) + partial_line_);
  if (seems_typed_) may_be_cut_short_ = false;
}

std::vector<std::string_view> TextFile::comments_ahead() {
  std::vector<std::string_view> comments;
  if (!line()) return comments;
  for (std::string_view text = unread_; !text.empty();) {
    const std::string_view next = take_line(text);
    if (!Fields(next).empty()) break;
    if (!next.empty()) comments.push_back(next);
  }
  return comments;
}

void TextFile::put_back(std::string_view lines) { unread_ = header_chunk_ = lines; }

std::optional<std::string_view> TextFile::line() {
  if (unread_.empty()) {
    at_line(line_number_, [&] { read_from_source(header_chunk_); });
    unread_ = header_chunk_;
    if (unread_.empty()) return std::nullopt;
  }
  std::string_view text = unread_;
  return take_line(text);
}

void TextFile::skip_line() {
  take_line(unread_);
  ++line_number_;
}

void TextFile::read_chunk(std::string& chunk) {
  if (unread_.empty()) return read_from_source(chunk);
  chunk = unread_;
  unread_ = {};
}

void TextFile::read_from_source(std::string& chunk) {
  const auto step =
      static_cast<std::size_t>(std::clamp<std::int64_t>(most_bytes(), 1, chunk_bytes));
  chunk = partial_line_;
  partial_line_.clear();
  for (;;) {
    const std::size_t start = chunk.size();
    chunk.resize(start + step);
    chunk.resize(start + source_.read({&chunk[start], step}));
    const std::string_view fresh = std::string_view(chunk).substr(start);
    if (fresh.empty()) {
      if (!chunk.empty()) may_be_cut_short_ = !seems_typed_ && ends_in_number(chunk);
      return;
    }

    if (const std::size_t last = fresh.rfind('\n'); last != nowhere) {
      partial_line_ = fresh.substr(last + 1);
      chunk.resize(start + last + 1);
      return;
    }
    // Binary data may never end its line, and would be held whole.
    if (fresh.find('\0') != nowhere) refuse("this is binary data, not text");
    check_memory(2.0 * chunk.size(), "a line of this length");  // It is copied as it grows.
  }
}

}  // namespace yoke::io
