#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>

#include "yoke/core/error.hpp"
#include "yoke/io/files.hpp"
#include "yoke/mesh/mesh.hpp"

// Any bytes, as a matrix, an array or a mesh, are refused or give something that is safe to use.
namespace yoke {
namespace {

// A short file may rightly describe a huge empty matrix, so the size is asked for as `solve` does.
constexpr Index rows = 6;

void require(bool holds) {
  if (!holds) std::abort();
}

void check(const HostMatrix& a) {
  require(std::ssize(a.row_starts) == a.rows + 1 && a.row_starts.back() == std::ssize(a.values));
  for (Index row = 0; row < a.rows; ++row) {
    Index last = -1;
    for (GlobalIndex k = a.row_starts[row]; k < a.row_starts[row + 1]; ++k) {
      require(a.column_of[k] > last && a.column_of[k] < a.columns && std::isfinite(a.values[k]));
      last = a.column_of[k];
    }
  }
}

void read(const std::string& path, std::span<const std::uint8_t> bytes) {
  if (!bytes.empty() && bytes[0] == '$') {
    read_mesh(path);
    return;
  }
  check(read_matrix(path, {.rows = rows}));
}

}  // namespace
}  // namespace yoke

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it so.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const int file = memfd_create("input", 0);
  yoke::require(ftruncate(file, 0) == 0 &&
                pwrite(file, bytes, size, 0) == static_cast<ssize_t>(size));
  try {
    yoke::read("/proc/self/fd/" + std::to_string(file), {bytes, size});
  } catch (const yoke::InputError& error) {
    yoke::require(*error.what() != 0);
  } catch (const yoke::ResourceError& error) {
    yoke::require(*error.what() != 0);
  }
  return 0;
}
