#pragma once

#include "yoke/io/errors.hpp"
#include "yoke/io/numpy/npy_reader.hpp"
#include "yoke/io/numpy/zip_archive.hpp"

namespace yoke::io {

inline constexpr std::int64_t largest_exact_integer = std::int64_t{1} << 53;

/// Returns read(the array of that name), and names it in any error.
template <class Read>
std::invoke_result_t<Read, NpyReader&> read_member(const ZipReader& zip, std::string_view name,
                                                   const Read& read) {
  const std::string file = fmt::format("{}.npy", name);
  return at_place(file, [&] {
    const auto source = zip.open(file);
    NpyReader npy(*source);
    return read(npy);
  });
}

}  // namespace yoke::io
