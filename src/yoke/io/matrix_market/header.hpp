#pragma once

#include <cstdint>
#include <optional>

#include "yoke/io/matrix_market/amgx.hpp"
#include "yoke/io/shape.hpp"
#include "yoke/io/text/text_file.hpp"

namespace yoke::io {

enum class ValueKind { real, complex, pattern };
enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

/// The line "%%MatrixMarket matrix coordinate real general".
struct Banner {
  std::int64_t line = 0;
  bool is_vector = false;
  bool is_coordinate = false;
  ValueKind kind = ValueKind::real;
  Symmetry symmetry = Symmetry::general;
  std::optional<AmgxBanner> amgx = {};
};

struct SizeLine {
  Shape shape;
  std::int64_t entries = 0;  // As many as the file stores.
};

/// Whether a banner is among the comments that `file` starts with. Consumes nothing.
bool has_banner(TextFile& file);

/// Skips the blank lines and comments that `file` starts with, and returns the banner among them.
Banner read_banner(TextFile& file);

SizeLine read_size_line(TextFile& file, const Banner& banner, const ExpectedShape& expected);

}  // namespace yoke::io
