#include "yoke/io/numpy/npy_reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/ranges.h>

#include "yoke/io/contents.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/io/memory_check.hpp"
#include "yoke/io/numpy/npy_dtype.hpp"

namespace yoke::io {
namespace {

constexpr std::size_t scalars_at_once = 1 << 14;
constexpr std::int64_t least_jump = 1 << 17;  // A shorter one would only empty the buffers.

void pass_over(ByteSource& source, std::int64_t count, bool may_jump, std::vector<char>& scratch) {
  if (count >= least_jump && may_jump && source.jump(count)) return;
  for (; count > 0; count -= std::ssize(scratch)) {
    scratch.resize(std::min(count, least_jump));
    read_exactly(source, scratch);
  }
}

HostArray array_of(NpyReader& reader, Shape shape) {
  const bool is_reordered = !reader.header().fortran_order && shape.rows > 1 && shape.columns > 1;
  Numbers numbers = reader.read_numbers(is_reordered ? sizeof(double) : 0);
  HostArray array{shape.rows, shape.columns, std::move(numbers.values),
                  std::move(numbers.imaginary)};
  if (is_reordered) reorder_by_columns(array);
  return array;
}

}  // namespace

NpyReader::NpyReader(ByteSource& source) : source_(source), header_(read_npy_header(source)) {}

std::int64_t NpyReader::checked_count(std::int64_t element_bytes) const {
  if (std::ranges::count(header_.shape, 0) > 0) return 0;
  std::int64_t count = 1;
  for (const std::int64_t extent : header_.shape) {
    if (extent > source_.most_bytes() / element_bytes / count) {
      refuse(
          "the header claims {} elements, more than the file can hold; it is wrong, or the file is "
          "truncated",
          fmt::join(header_.shape, " x "));
    }
    count *= extent;
  }
  return count;
}

void NpyReader::read_scalars(int bytes_each, const std::function<void(std::int64_t)>& reserve,
                             const std::function<void(std::span<const double>)>& take) {
  const NumericType type(header_.descr);
  const std::size_t per_element = type.is_complex() ? 2 : 1;
  const auto element_bytes = static_cast<std::int64_t>(per_element * type.scalar_bytes());
  const std::int64_t stored = checked_count(element_bytes);
  if (!selection_) selection_ = {{0, stored}};
  std::int64_t elements = 0;
  for (const Stretch& stretch : *selection_) elements += stretch.count;
  check_memory(1.0 * bytes_each * elements, fmt::format("an array of {} elements", elements));
  reserve(elements);

  const bool reaches_end =
      !selection_->empty() && selection_->back().first + selection_->back().count == stored;
  std::vector<double> scalars;
  std::vector<char> bytes;
  std::int64_t position = 0;
  for (const auto& [first, count] : *selection_) {
    pass_over(source_, (first - position) * element_bytes, !reaches_end || !source_.has_checksum(),
              bytes);
    position = first + count;
    for (std::size_t left = count * per_element; left > 0; left -= scalars.size()) {
      scalars.resize(std::min(left, scalars_at_once));
      bytes.resize(scalars.size() * type.scalar_bytes());
      read_exactly(source_, bytes);
      type.decode(bytes, scalars);
      take(scalars);
    }
  }
  if (!reaches_end) return;
  // Reading past the end is also what makes gzip and zip compare their checksums.
  std::array<char, 1> surplus{};
  if (source_.read(surplus) != 0) refuse("there is more data than the array's header promises");
}

std::string NpyReader::subscript(std::int64_t element) const {
  auto stretch = selection_->begin();
  for (; element >= stretch->count; ++stretch) element -= stretch->count;
  element += stretch->first;
  std::vector<std::int64_t> place = header_.shape;
  for (std::size_t k = 0; k < place.size(); ++k) {
    const std::size_t axis = header_.fortran_order ? k : place.size() - 1 - k;
    place[axis] = element % header_.shape[axis];
    element /= header_.shape[axis];
  }
  return fmt::format("[{}]", fmt::join(place, ", "));
}

Numbers NpyReader::read_numbers(int bytes_beside) {
  const bool is_complex = NumericType(header_.descr).is_complex();
  Numbers numbers;
  const auto reserve = [&](std::int64_t elements) {
    numbers.values.reserve(elements);
    if (is_complex) numbers.imaginary.reserve(elements);
  };
  const int bytes_each = (is_complex ? 16 : 8) + bytes_beside;
  read_scalars(bytes_each, reserve, [&](std::span<const double> scalars) {
    const auto bad = std::ranges::find_if(scalars, [](double x) { return !std::isfinite(x); });
    if (bad != scalars.end()) {
      const std::int64_t offset = (bad - scalars.begin()) / (is_complex ? 2 : 1);
      refuse("element {} is {}; every value must be finite",
             subscript(std::ssize(numbers.values) + offset), std::isnan(*bad) ? "NaN" : "infinite");
    }
    if (is_complex) {
      for (std::size_t k = 0; k < scalars.size(); k += 2)
        numbers.append(scalars[k], scalars[k + 1]);
    } else {
      numbers.values.insert(numbers.values.end(), scalars.begin(), scalars.end());
    }
  });
  return numbers;
}

// A double holds every index exactly, so integers need no decoding of their own.
void NpyReader::read_whole_numbers(std::int64_t least, std::int64_t most, int bytes_each,
                                   const std::function<void(std::int64_t)>& reserve,
                                   const std::function<void(std::span<const double>)>& take) {
  if (NumericType(header_.descr).is_complex()) refuse("indices cannot be complex");
  const auto is_valid = [low = static_cast<double>(least),
                         high = static_cast<double>(most)](double x) {
    return x >= low && x <= high && x == static_cast<double>(static_cast<std::int64_t>(x));
  };
  std::int64_t done = 0;
  read_scalars(bytes_each, reserve, [&](std::span<const double> scalars) {
    if (const auto bad = std::ranges::find_if_not(scalars, is_valid); bad != scalars.end()) {
      refuse("element {} is {}, which is out of range: it must be a whole number from {} to {}",
             subscript(done + (bad - scalars.begin())), *bad, least, most);
    }
    done += std::ssize(scalars);
    take(scalars);
  });
}

void NpyReader::scan_integers(std::int64_t least, std::int64_t most,
                              const std::function<void(std::span<const double>)>& take) {
  read_whole_numbers(
      least, most, 0, [](std::int64_t) {}, take);
}

template <class Integer>
std::vector<Integer> NpyReader::read_integers(std::int64_t least, std::int64_t most) {
  std::vector<Integer> integers;
  read_whole_numbers(
      least, most, sizeof(Integer), [&](std::int64_t elements) { integers.reserve(elements); },
      [&](std::span<const double> more) {
        integers.insert(integers.end(), more.begin(), more.end());
      });
  return integers;
}

template std::vector<Index> NpyReader::read_integers(std::int64_t, std::int64_t);
template std::vector<GlobalIndex> NpyReader::read_integers(std::int64_t, std::int64_t);

std::string NpyReader::read_word() {
  if (header_.descr.find_first_of("SU") == std::string::npos) {
    refuse("the dtype {} is not a string", quote(header_.descr));
  }
  std::string word(64, '\0');
  word.resize(source_.read(word));
  std::erase(word, '\0');  // Both the padding and the upper bytes of UTF-32.
  return word;
}

HostArray read_npy(ByteSource& source, const ExpectedShape& expected) {
  NpyReader reader(source);
  std::vector<std::int64_t> extents = reader.header().shape;
  if (extents.size() > 2) {
    refuse("the array is {}; it may have two dimensions at most", fmt::join(extents, " x "));
  }
  extents.resize(2, 1);
  return array_of(reader, checked_shape(extents[0], extents[1], expected));
}

std::optional<HostArray> read_npy_share(ByteSource& source, const RowShare& share) {
  NpyReader reader(source);
  std::vector<std::int64_t> extents = reader.header().shape;
  if (extents.size() > 2) return std::nullopt;
  extents.resize(2, 1);
  const std::optional<RowShare> own = share.of(extents[0]);
  if (!own) return std::nullopt;
  const Shape shape = checked_shape(own->rows, extents[1], {});
  std::vector<Stretch> stretches{{own->first * shape.columns, shape.elements()}};
  if (reader.header().fortran_order) {
    // A header may claim anything.
    check_memory(8.0 * shape.elements(), fmt::format("an array of {} elements", shape.elements()));
    stretches.clear();
    for (Index column = 0; column < shape.columns; ++column)
      stretches.push_back({column * own->total + own->first, own->rows});
  }
  reader.select(std::move(stretches));
  return array_of(reader, shape);
}

std::vector<double> read_npy_of_shape(ByteSource& source, const std::vector<std::int64_t>& shape) {
  NpyReader reader(source);
  if (reader.header().shape != shape) {
    refuse("the array has the shape ({}), but the grid has ({}) corners along x{}",
           fmt::join(reader.header().shape, ", "), fmt::join(shape, ", "),
           shape.size() == 1 ? "" : (shape.size() == 2 ? " and y" : ", y and z"));
  }
  Numbers numbers = reader.read_numbers();
  if (!numbers.imaginary.empty()) refuse("the array is complex; it must be real");
  if (reader.header().fortran_order) return std::move(numbers.values);
  std::array<std::int64_t, 3> count{1, 1, 1};
  std::ranges::copy(shape, count.begin());
  std::vector<double> values(numbers.values.size());
#pragma omp parallel for
  for (std::int64_t j = 0; j < count[1]; ++j) {
    for (std::int64_t k = 0; k < count[2]; ++k) {
      for (std::int64_t i = 0; i < count[0]; ++i) {
        values[(k * count[1] + j) * count[0] + i] =
            numbers.values[(i * count[1] + j) * count[2] + k];
      }
    }
  }
  return values;
}

}  // namespace yoke::io
