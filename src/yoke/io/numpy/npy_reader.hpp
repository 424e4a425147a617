#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "yoke/io/files.hpp"
#include "yoke/io/numbers.hpp"
#include "yoke/io/numpy/npy_header.hpp"

namespace yoke::io {

/// One .npy array, whose elements can be read once, in the order in which they are stored.
class NpyReader {
 public:
  explicit NpyReader(ByteSource& source);

  [[nodiscard]] const NpyHeader& header() const { return header_; }

  /// `bytes_beside` is the memory that the caller will take for each element.
  Numbers read_numbers(int bytes_beside = 0);

  /// Whole numbers from `least` to `most`, as Index or GlobalIndex.
  template <class Integer>
  std::vector<Integer> read_integers(std::int64_t least, std::int64_t most);

  /// A short ASCII string, stored as bytes or as Unicode.
  std::string read_word();

 private:
  /// The number of elements, once it is known that the source can hold them.
  [[nodiscard]] std::int64_t checked_count(std::int64_t element_bytes) const;

  /// Calls `reserve(elements)` once, and `take(scalars)` for one stretch after another.
  /// Refuses elements that would not fit in memory at `bytes_each`.
  void read_scalars(int bytes_each, const std::function<void(std::int64_t)>& reserve,
                    const std::function<void(std::span<const double>)>& take);

  /// An element's place as Python writes it, such as "[2, 0]".
  [[nodiscard]] std::string subscript(std::int64_t element) const;

  ByteSource& source_;
  NpyHeader header_;
};

/// Reads an array of up to two dimensions. One dimension is a column.
HostArray read_npy(ByteSource& source, const ExpectedShape& expected);

/// Reads a real array of just this shape, and returns it with the first index fastest.
std::vector<double> read_npy_of_shape(ByteSource& source, const std::vector<std::int64_t>& shape);

}  // namespace yoke::io
