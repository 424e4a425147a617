#include "io/numpy_bytes.hpp"

#include <cstdint>

#include <fmt/format.h>

#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

std::string little_endian(std::uint64_t value, int bytes) {
  std::string text;
  for (int k = 0; k < bytes; ++k, value >>= 8) text += static_cast<char>(value & 255);
  return text;
}

std::string u16(std::uint64_t value) { return little_endian(value, 2); }
std::string u32(std::uint64_t value) { return little_endian(value, 4); }
std::string u64(std::uint64_t value) { return little_endian(value, 8); }

}  // namespace

std::string npy_with(std::string dictionary, std::string_view data, int version) {
  const int length_bytes = version == 1 ? 2 : 4;
  while ((8 + length_bytes + dictionary.size() + 1) % 64 != 0) dictionary += ' ';
  dictionary += '\n';
  return "\x93NUMPY" + u16(version) + little_endian(dictionary.size(), length_bytes) + dictionary +
         std::string(data);
}

std::string npy(std::string_view descr, std::string_view shape, std::string_view data,
                bool fortran_order) {
  return npy_with(fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", descr,
                              fortran_order ? "True" : "False", shape),
                  data);
}

std::string npz(const Members& members, ZipStyle style) {
  const auto narrow = [&](std::size_t size) { return u32(style.zip64 ? 0xFFFFFFFF : size); };
  const std::string version = u16(45);
  std::string files;
  std::string directory;
  for (const auto& [stem, bytes] : members) {
    // A gzip file is 10 bytes, a deflate stream, the checksum that zip uses too, and 4 bytes.
    const std::string gzip = gzipped(bytes);
    const std::string stored = style.deflated ? gzip.substr(10, gzip.size() - 18) : bytes;
    const std::string name = stem + ".npy";
    const std::string extra =
        style.zip64 ? u16(1) + u16(16) + u64(bytes.size()) + u64(stored.size()) : "";
    const std::string description = version + u16(0) + u16(style.deflated ? 8 : 0) + u16(0) +
                                    u16(33) + gzip.substr(gzip.size() - 8, 4) +
                                    narrow(stored.size()) + narrow(bytes.size()) +
                                    u16(name.size()) + u16(extra.size());
    directory += fmt::format("PK\1\2{}{}{}{}{}{}", version, description, std::string(10, '\0'),
                             u32(files.size()), name, extra);
    files += fmt::format("PK\3\4{}{}{}{}", description, name, extra, stored);
  }
  const std::size_t count = members.size();
  std::string end;
  if (style.zip64) {
    end = "PK\6\6" + u64(44) + version + version + u64(0) + u64(count) + u64(count) +
          u64(directory.size()) + u64(files.size());
    end += "PK\6\7" + u32(0) + u64(files.size() + directory.size()) + u32(1);
  }
  end += "PK\5\6" + u32(0) + u16(count) + u16(count) + narrow(directory.size()) +
         narrow(files.size()) + u16(0);
  return files + directory + end;
}

}  // namespace yoke::io_test
