#pragma once

#include "yoke/io/files.hpp"

// Files of which each rank reads or writes only its own rows. Errors are as in files.hpp.
namespace yoke {

/// The rows of a square matrix that `read_system_share` takes. Nothing for any other file, also a
/// damaged one.
std::optional<GlobalIndex> divisible_rows(const std::filesystem::path& path);

StoredSystem read_system_share(const std::filesystem::path& path, const RowShare& share,
                               FileWarnings* warnings);

/// Any but a .npy or PETSc file is read whole, and then cut. Returns nothing if `expected` allows
/// the array, but the share is not for its rows.
std::optional<HostArray> read_array_share(const std::filesystem::path& path, const RowShare& share,
                                          const ExpectedShape& expected, FileWarnings* warnings);

/// Whether the path is one that `write_in_shares` takes.
bool takes_shares(const std::filesystem::path& path);

/// Makes an empty file under a temporary name, which fill(name) has all ranks write. If that
/// returns true, the file takes the place of `path`, and else it is removed.
bool write_in_shares(const std::filesystem::path& path,
                     const std::function<bool(const std::string&)>& fill);

/// Returns false if this rank does not see that file, or cannot write its rows there.
bool write_array_share(const std::string& name, const HostArray& own, const RowShare& share);

}  // namespace yoke
