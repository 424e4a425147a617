#pragma once

#include <filesystem>
#include <vector>

#include "yoke/physics/magnetics/bh_curve.hpp"

namespace yoke {

/// Reads the columns B and H as a spreadsheet saves them, in SI unless their headings say
/// otherwise. The slopes are those of Fritsch and Carlson, "Monotone piecewise cubic
/// interpolation". Throws InputError, naming the file, the line and the cause.
std::vector<BhKnot> read_bh_table(const std::filesystem::path& path);

}  // namespace yoke
