#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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
  std::optional<GlobalIndex> rows = std::nullopt;
  /// Not checked, but it tells that one column more, which counts the rows, is an index.
  std::optional<Index> most_columns = std::nullopt;
};

/// The consecutive rows that one rank reads, of a matrix and of the arrays that go with it.
struct RowShare {
  /// Shares begin at multiples of this, and so cut no block.
  static constexpr Index step = 840;

  GlobalIndex first = 0;
  Index rows = 0;
  GlobalIndex total = 0;
  bool may_be_nodal = false;  // Whether an array may have a row for each node of several rows.

  /// The same share of an array with so many rows, if it is one that goes with the matrix.
  [[nodiscard]] std::optional<RowShare> of(GlobalIndex length) const {
    if (length < 1 || total % length != 0) return std::nullopt;
    const GlobalIndex width = total / length;
    if (width > 1 && !(may_be_nodal && step % width == 0)) return std::nullopt;
    return RowShare{first / width, static_cast<Index>(rows / width), length};
  }
};

/// Doubts about files that were read all the same. Each names its file.
using FileWarnings = std::vector<std::string>;

/// A square matrix, and what a file of PETSc or AmgX may hold beside it.
struct StoredSystem {
  HostMatrix matrix;
  std::optional<HostArray> rhs;
  std::optional<HostArray> guess;
  std::optional<int> block_size;
};

// These read any format of docs/files.md, and add to `warnings` if they are given.
StoredSystem read_system(const std::filesystem::path& path, FileWarnings* warnings = nullptr);
HostMatrix read_matrix(const std::filesystem::path& path, const ExpectedShape& expected = {},
                       FileWarnings* warnings = nullptr);
/// If `expected` has rows, a file with a whole system stands for its right-hand side.
HostArray read_array(const std::filesystem::path& path, const ExpectedShape& expected = {},
                     FileWarnings* warnings = nullptr);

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

/// Files that no output may overwrite, by whatever path or link, even if they do not exist yet.
class KeptFiles {
 public:
  /// `role` says what the file is, such as "the matrix".
  void keep(const std::filesystem::path& file, std::string_view role);

  /// Refuses an `output` that is one of them.
  void check(const std::filesystem::path& output) const;

  /// The same for each file in `folder` whose name `is_written`, now or later.
  void check_all(const std::filesystem::path& folder,
                 const std::function<bool(const std::string&)>& is_written) const;

 private:
  std::vector<std::pair<std::filesystem::path, std::string>> files_;
};

/// Rewrites a matrix, an array or a mesh in the format that the extension of `output` names.
FileWarnings convert(const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace yoke
