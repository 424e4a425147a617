#pragma once

#include <filesystem>
#include <optional>

namespace yoke::io {

enum class FileFormat { matrix_market, npz, npy, columns, csv };

struct NamedFormat {
  FileFormat format;
  bool gzipped;
};

/// The format that a file's extension names, in any letter case.
std::optional<NamedFormat> format_named_by(const std::filesystem::path& path);

/// As `format_named_by`, but refuses an extension that names none.
NamedFormat output_format(const std::filesystem::path& path);

/// Whether the extension is .vtu, the one format in which a mesh is written.
bool is_named_vtu(const std::filesystem::path& path);

/// The same for .pvtu, an index of pieces in that format.
bool is_named_pvtu(const std::filesystem::path& path);

/// The same for .vti and a grid.
bool is_named_vti(const std::filesystem::path& path);

/// Whether the extension is MATLAB's .mat.
bool is_named_mat(const std::filesystem::path& path);

}  // namespace yoke::io
