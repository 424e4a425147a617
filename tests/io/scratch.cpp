#include "io/scratch.hpp"

#include <omp.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace yoke::io_test {
namespace {

bool same_bits(const Values& a, const Values& b) {
  const auto bits = [](double x) { return std::bit_cast<std::uint64_t>(x); };
  return std::ranges::equal(a, b, {}, bits, bits);
}

}  // namespace

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "yoke-io-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  folder_ = name;
}

Scratch::~Scratch() { std::filesystem::remove_all(folder_); }

std::filesystem::path Scratch::file(std::string_view name, std::string_view bytes) const {
  // ext4 waits for the disk when a file is truncated and written again.
  std::filesystem::remove(path(name));
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::vector<std::string> Scratch::names_in_folder() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string Scratch::refusal(std::string_view name, std::string_view bytes,
                             const ExpectedShape& expected) const {
  return message_of([&] { read_matrix(file(name, bytes), expected); });
}

Threads::Threads(int count) : before_(omp_get_max_threads()) { omp_set_num_threads(count); }
Threads::~Threads() { omp_set_num_threads(before_); }

std::string bytes_in(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string gzipped(std::string_view bytes) {
  constexpr int with_gzip_wrapper = 16;
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + with_gzip_wrapper, 8, Z_DEFAULT_STRATEGY);
  std::string input(bytes);
  std::string output(deflateBound(&stream, input.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(input.data());
  stream.avail_in = input.size();
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = output.size();
  deflate(&stream, Z_FINISH);
  output.resize(stream.total_out);
  deflateEnd(&stream);
  return output;
}

bool same_bits(const HostMatrix& a, const HostMatrix& b) {
  return a.rows == b.rows && a.columns == b.columns && a.row_starts == b.row_starts &&
         a.column_of == b.column_of && same_bits(a.values, b.values) &&
         same_bits(a.imaginary, b.imaginary);
}

bool same_bits(const HostArray& a, const HostArray& b) {
  return a.rows == b.rows && a.columns == b.columns && same_bits(a.values, b.values) &&
         same_bits(a.imaginary, b.imaginary);
}

}  // namespace yoke::io_test
