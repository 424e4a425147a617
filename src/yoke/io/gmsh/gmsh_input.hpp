#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "yoke/io/text/fields.hpp"
#include "yoke/mesh/mesh.hpp"

namespace yoke::io {

/// The bytes of a Gmsh file, taken from start to end. A record is a line of an ASCII file or the
/// same values in a binary one, so that one parser serves both. `what` names a value in messages.
class GmshInput {
 public:
  static constexpr std::int64_t largest_int = std::numeric_limits<std::int32_t>::max();
  static constexpr FileTag largest_tag = (FileTag{1} << 53) - 1;

  explicit GmshInput(std::string_view bytes) : bytes_(bytes), unread_(bytes) {}

  /// Where the reading stands, as "line 7" or "byte 1234".
  [[nodiscard]] std::string place() const;

  /// The name of the next section, without its $; nothing at the end of the file.
  std::optional<std::string_view> begin_section();
  void end_section();
  void skip_section();

  /// A line of the section that is text in a binary file too.
  std::string_view line();

  /// Records are binary from here on. Reads the 1 that shows their byte order.
  void begin_binary(int size_bytes);
  [[nodiscard]] bool is_binary() const { return binary_; }

  void begin_record() {
    if (!binary_) fields_ = Fields(line());
  }

  /// Before each value of a list that may go on over several lines.
  void continue_list() {
    if (fields_.empty()) begin_record();
  }

  /// Refuses any further value. `expected` says what the line should hold.
  void end_record(std::string_view expected) { fields_.finish(expected); }

  /// What the format calls an int.
  int integer(std::string_view what, std::int64_t least = -largest_int,
              std::int64_t most = largest_int) {
    return static_cast<int>(binary_ ? within(take<std::int32_t>(what), what, least, most)
                                    : fields_.integer(what, least, most));
  }

  /// A tag or a count: a size_t in version 4.1 and an int in 2.2.
  std::int64_t size(std::string_view what) {
    if (!binary_) return fields_.integer(what, 0, largest_tag);
    return within(size_bytes_ == 8 ? take<std::int64_t>(what) : take<std::uint32_t>(what), what, 0,
                  largest_tag);
  }

  /// Refuses more `items`, each of at least `values` numbers, than the rest of the file can hold.
  [[nodiscard]] Index checked_count(std::int64_t count, std::string_view items, int values) const;

  /// Reads and checks such a count.
  Index count(std::string_view items, int values) {
    return checked_count(size("count"), items, values);
  }

  double number(std::string_view what);
  Position position(FileTag node);

  /// Leaves them unparsed, since Gmsh writes an empty bounding box as numbers that overflow.
  void skip_doubles(int count, std::string_view what);

 private:
  std::optional<std::string_view> next_line();
  [[nodiscard]] bool is_section_end(std::string_view text) const;

  template <class Value>
  Value take(std::string_view what) {
    std::array<char, sizeof(Value)> bytes;
    last_taken_ = unread_.data();
    if (unread_.size() < bytes.size()) refuse_missing(what);
    std::memcpy(bytes.data(), unread_.data(), bytes.size());
    unread_.remove_prefix(bytes.size());
    if (swapped_) std::reverse(bytes.begin(), bytes.end());
    return std::bit_cast<Value>(bytes);
  }

  static std::int64_t within(std::int64_t value, std::string_view what, std::int64_t least,
                             std::int64_t most) {
    if (value < least || value > most) refuse_range(value, what, least, most);
    return value;
  }

  [[noreturn]] static void refuse_missing(std::string_view what);
  [[noreturn]] static void refuse_range(std::int64_t value, std::string_view what,
                                        std::int64_t least, std::int64_t most);

  std::string_view bytes_;
  std::string_view unread_;
  const char* last_taken_ = bytes_.data();  // The start of the latest line or binary value.
  std::string_view section_;
  Fields fields_{""};
  bool binary_ = false;
  bool swapped_ = false;
  int size_bytes_ = 0;
};

}  // namespace yoke::io
