#pragma once

#include <filesystem>
#include <ostream>

#include "yoke/core/host_arrays.hpp"
#include "yoke/io/streams/output_file.hpp"

namespace yoke::io {

/// A single column gets one dimension, which is how NumPy's users expect a vector.
void write_npy(OutputFile& file, const HostArray& array);

/// The same for the rows from `first` on, in their places in a file of `total` rows.
void write_npy_rows(std::ostream& file, const HostArray& own, GlobalIndex first, GlobalIndex total);

/// Writes CSR, as scipy.sparse.load_npz reads it.
void write_npz(const std::filesystem::path& path, const HostMatrix& matrix);

}  // namespace yoke::io
