#pragma once

#include "yoke/io/contents.hpp"
#include "yoke/io/text/text_file.hpp"

// What Octave's `save` writes by default: comments that name a variable's type and size, and then
// its values.
namespace yoke::io {

/// Consumes nothing.
bool is_octave_text(TextFile& file);

/// Reads a file's one variable: a real or complex scalar or matrix, full or sparse.
Contents read_octave_text(TextFile& file, const ExpectedShape& expected);

}  // namespace yoke::io
