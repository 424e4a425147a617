#pragma once

#include "yoke/io/contents.hpp"
#include "yoke/io/matrix_market/header.hpp"
#include "yoke/io/streams/output_file.hpp"

namespace yoke::io {

/// Reads what follows the banner, and fills in the triangle that a symmetry leaves out.
FileContents read_matrix_market(TextFile& file, const Banner& banner,
                                const ExpectedShape& expected);

void write_matrix_market(OutputFile& file, const HostMatrix& matrix);
void write_matrix_market(OutputFile& file, const HostArray& array);

}  // namespace yoke::io
