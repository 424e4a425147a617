#pragma once

#include <string_view>

#include "yoke/io/contents.hpp"
#include "yoke/io/streams/output_file.hpp"
#include "yoke/io/text/text_file.hpp"

// Plain text with a row on each line. A complex number is written "(1+2j)", as NumPy's savetxt has
// it.
namespace yoke::io {

/// Reads a table (see sheet.hpp) as an array, without its headings or an index column.
FileContents read_columns(TextFile& file, const ExpectedShape& expected);

void write_columns(OutputFile& file, const HostArray& array, std::string_view separator);

}  // namespace yoke::io
