#pragma once

#include <filesystem>
#include <optional>

#include "yoke/io/files.hpp"

// Some rows of a matrix from scipy.sparse.save_npz, in memory that only they bound.
namespace yoke::io {

/// The rows of a square matrix in csr, csc, coo or bsr, whose arrays fit each other. Else nothing.
std::optional<GlobalIndex> divisible_npz_rows(const std::filesystem::path& path);

HostMatrix read_npz_share(const std::filesystem::path& path, const RowShare& share);

}  // namespace yoke::io
