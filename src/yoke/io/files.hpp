#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "yoke/core/host_arrays.hpp"

// Matrices, arrays and meshes in files. Everything here throws InputError for a bad file or path,
// naming the file, the line and the cause, and ResourceError when memory or disk runs out.
namespace yoke {

struct Mesh;
struct MeshFields;

/// The shape that a caller needs. Any other is refused at the line that states the size.
struct ExpectedShape {
  bool square = false;
  /// The rows of the matrix that an array goes with. A single row of that length becomes a column.
  std::optional<Index> rows = std::nullopt;
};

/// Reads Matrix Market (plain or gzipped), SciPy's .npz, or any array that `read_array` reads.
HostMatrix read_matrix(const std::filesystem::path& path, const ExpectedShape& expected = {});

/// Reads Matrix Market (array or coordinate), .npy, .npz, or plain columns of numbers.
HostArray read_array(const std::filesystem::path& path, const ExpectedShape& expected = {});

/// Reads Gmsh's format 2.2 or 4.1, ASCII or binary, plain or gzipped.
Mesh read_mesh(const std::filesystem::path& path);

// The extension picks the format, and every digit is kept. A file appears whole or not at all.
void write_matrix(const std::filesystem::path& path, const HostMatrix& matrix);
void write_array(const std::filesystem::path& path, const HostArray& array);
void write_text(const std::filesystem::path& path, std::string_view text);

/// Writes VTU, whole or not at all.
void write_mesh(const std::filesystem::path& path, const Mesh& mesh, const MeshFields& fields);

/// Refuses a path that `write_text` could not write, and touches no file.
void check_writable(const std::filesystem::path& path);

/// As `check_writable`, and also refuses an extension that names no format.
void check_output(const std::filesystem::path& path);

/// Refuses an `output` that is `other`, by whatever path. `role` says what that is.
void refuse_same_file(const std::filesystem::path& output, const std::filesystem::path& other,
                      std::string_view role);

/// Rewrites a matrix, an array or a mesh in the format that the extension of `output` names.
void convert(const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace yoke
