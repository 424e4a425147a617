#pragma once

#include <cstring>
#include <span>
#include <vector>

namespace yoke {

/// Arrays on their way from one rank or part to another. They are taken in the order put.
struct Letter {
  int from = 0;
  int to = 0;
  std::vector<std::byte> bytes = {};
  std::size_t taken = 0;

  template <class T>
  Letter& put(std::span<const T> values) {
    const std::size_t count = values.size();
    append(&count, sizeof count);
    append(values.data(), values.size_bytes());
    return *this;
  }
  template <class T>
  Letter& put(const std::vector<T>& values) {
    return put(std::span<const T>(values));
  }

  template <class T>
  std::vector<T> take() {
    std::size_t count = 0;
    extract(&count, sizeof count);
    std::vector<T> values(count);
    extract(values.data(), count * sizeof(T));
    return values;
  }

 private:
  /// Inlined, it makes GCC 12 warn of an overflow that cannot happen.
  [[gnu::noinline]] void append(const void* data, std::size_t size) {
    const auto* first = static_cast<const std::byte*>(data);
    bytes.insert(bytes.end(), first, first + size);
  }
  void extract(void* data, std::size_t size) {
    if (size > 0) std::memcpy(data, bytes.data() + taken, size);
    taken += size;
  }
};

}  // namespace yoke
