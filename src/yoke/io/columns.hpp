#pragma once

#include <string_view>

#include "yoke/io/files.hpp"
#include "yoke/io/output_file.hpp"
#include "yoke/io/text_file.hpp"

// Plain text with a row on each line. A complex number is "(1+2j)", as NumPy's savetxt has it.
namespace yoke::io {

/// The line at hand must be the first row. It decides what separates the columns.
HostArray read_columns(TextFile& file, const ExpectedShape& expected);

void write_columns(OutputFile& file, const HostArray& array, std::string_view separator);

}  // namespace yoke::io
