#pragma once

#include <filesystem>

#include "yoke/io/contents.hpp"

namespace yoke::io {

/// Reads a matrix from scipy.sparse.save_npz, or the only array of a numpy.savez.
Contents read_npz(const std::filesystem::path& path, const ExpectedShape& expected);

}  // namespace yoke::io
