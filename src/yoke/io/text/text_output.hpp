#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <vector>

#include "yoke/io/parallel_for.hpp"
#include "yoke/io/streams/output_file.hpp"

namespace yoke::io {

/// Appends the shortest digits that read back as the same number.
template <class Number>
void append_number(std::string& text, Number number) {
  std::array<char, 32> digits;
  const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  text.append(digits.data(), end - digits.data());
}

/// Writes `items` in order, while threads call `append(begin, end, text)` for stretches of them.
template <class Append>
void write_in_parallel(OutputFile& file, std::int64_t items, const Append& append) {
  constexpr std::int64_t stretch = 1 << 16;
  std::vector<std::string> texts(tasks_for(items, stretch));
  for (std::int64_t first = 0; first < items; first += stretch * std::ssize(texts)) {
    parallel_for(std::ssize(texts), [&](std::int64_t task) {
      std::string text = std::move(texts[task]);  // Neighbours in `texts` share a cache line.
      text.clear();
      const std::int64_t begin = first + task * stretch;
      if (begin < items) append(begin, std::min(begin + stretch, items), text);
      texts[task] = std::move(text);
    });
    for (const std::string& text : texts) file.write(text);
  }
}

}  // namespace yoke::io
