#pragma once

#include <string_view>

#include "yoke/io/contents.hpp"
#include "yoke/io/streams/byte_source.hpp"

// What PETSc's binary viewer writes: matrices, vectors and index sets, one after another.
namespace yoke::io {

/// `head` is the first eight bytes.
bool starts_as_petsc(std::string_view head);

/// The first matrix with the first vector as its b, or else the first vector.
FileContents read_petsc_binary(ByteSource& source, const ExpectedShape& expected);

}  // namespace yoke::io
