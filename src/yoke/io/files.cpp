#include "yoke/io/files.hpp"

#include <utility>

#include "yoke/io/file_access.hpp"
#include "yoke/io/file_name.hpp"
#include "yoke/io/gmsh/gmsh.hpp"
#include "yoke/io/grid_files.hpp"
#include "yoke/io/matrix_market/matrix_market.hpp"
#include "yoke/io/numpy/npy_reader.hpp"
#include "yoke/io/numpy/npz_reader.hpp"
#include "yoke/io/numpy/numpy_writers.hpp"
#include "yoke/io/petsc/petsc_binary.hpp"
#include "yoke/io/streams/input_file.hpp"
#include "yoke/io/streams/replacement.hpp"
#include "yoke/io/tables/columns.hpp"
#include "yoke/io/tables/octave_text.hpp"
#include "yoke/io/vtk/mesh_labels.hpp"
#include "yoke/io/vtk/vtu.hpp"

namespace yoke {
namespace {

using std::filesystem::path;
using namespace io;

/// Names the formats that are often taken for ones that Yoke reads.
void refuse_foreign_format(std::string_view head, const path& file) {
  if (starts_as_gmsh(head)) {
    refuse("this is a Gmsh mesh, not a matrix or vectors; a mesh converts only to .vtu");
  }
  if (head == "%%NVAMGB") {
    refuse("this is AmgX's binary format; have AmgX write it with matrix_writer=matrixmarket");
  }
  const bool is_binary = head.find('\0') != std::string_view::npos || head.starts_with("\x89HDF");
  if (head == "MATLAB 5" || head == "MATLAB 7" || head == "Octave-1" ||
      (is_binary && is_named_mat(file))) {
    refuse(
        "this is a .mat file of MATLAB or Octave, which Yoke does not read. Save it with -v7, and "
        "convert each variable in Python: scipy.io.mmwrite('A.mtx', "
        "scipy.io.loadmat('A.mat')['A'])");
  }
}

FileContents read_text(TextFile& text, bool is_named_mtx, const ExpectedShape& expected) {
  if (is_named_mtx || has_banner(text))
    return read_matrix_market(text, read_banner(text), expected);
  if (is_octave_text(text)) return {read_octave_text(text, expected)};
  return read_columns(text, expected);
}

/// The first bytes tell the format. The name only keeps a damaged file from passing as columns.
FileContents read_by_format(const path& file, const ExpectedShape& expected) {
  InputFile input(file);
  if (input.head().empty()) refuse("the file is empty");
  if (input.head().starts_with(npy_magic)) return {read_npy(input, expected)};
  if (starts_as_zip(input.head())) return {read_npz(file, expected)};
  if (starts_as_petsc(input.head())) return read_petsc_binary(input, expected);
  refuse_foreign_format(input.head(), file);
  const auto named = format_named_by(file);
  const auto is_named = [&](FileFormat format) { return named && named->format == format; };
  if (is_named(FileFormat::npy) || is_named(FileFormat::npz)) {
    refuse("this is not a NumPy file: it starts with {}", quote(input.head()));
  }
  if (input.head().find('\0') != std::string_view::npos) {
    refuse("line 1: this is binary data or UTF-16; text must be ASCII or UTF-8");
  }

  TextFile text(input);
  FileContents read = read_text(text, is_named(FileFormat::matrix_market), expected);
  if (text.may_be_cut_short()) {
    read.warnings.push_back(fmt::format(
        "line {}: the last line has no line end, so its last number may be cut short; if it is "
        "whole, add a newline",
        text.line_number() - 1));
  }
  return read;
}

FileContents read_contents(const path& file, const ExpectedShape& expected,
                           FileWarnings* warnings) {
  FileContents read = read_by_format(file, expected);
  pass_on(read, file, warnings);
  return read;
}

HostArray as_array(Contents contents, const ExpectedShape& expected) {
  const auto* matrix = std::get_if<HostMatrix>(&contents);
  HostArray array = matrix ? to_dense(*matrix) : std::get<HostArray>(std::move(contents));
  if (expected.rows && array.rows != *expected.rows) std::swap(array.rows, array.columns);
  return array;
}

HostMatrix as_matrix(Contents contents, const ExpectedShape& expected) {
  auto* matrix = std::get_if<HostMatrix>(&contents);
  if (matrix && matrix->rows == expected.rows.value_or(matrix->rows)) return std::move(*matrix);
  return to_sparse(as_array(std::move(contents), expected));
}

template <class Write>
void write_stream(const path& file, bool gzipped, const Write& write) {
  replace_file(file, [&](const path& temporary) {
    OutputFile output(temporary, gzipped);
    write(output);
    output.close();
  });
}

void write_contents(const path& file, const HostArray& array);

void write_contents(const path& file, const HostMatrix& matrix) {
  const NamedFormat named = output_format(file);
  if (named.format == FileFormat::npz) {
    replace_file(file, [&](const path& temporary) { write_npz(temporary, matrix); });
  } else if (named.format == FileFormat::matrix_market) {
    write_stream(file, named.gzipped,
                 [&](OutputFile& output) { write_matrix_market(output, matrix); });
  } else {
    write_contents(file, to_dense(matrix));
  }
}

void write_contents(const path& file, const HostArray& array) {
  const NamedFormat named = output_format(file);
  if (named.format == FileFormat::npz) return write_contents(file, to_sparse(array));
  write_stream(file, named.gzipped, [&](OutputFile& output) {
    if (named.format == FileFormat::matrix_market) return write_matrix_market(output, array);
    if (named.format == FileFormat::npy) return write_npy(output, array);
    // The blank keeps a row such as "1, 5" from looking like a number with a decimal comma.
    write_columns(output, array, named.format == FileFormat::csv ? ", " : " ");
  });
}

}  // namespace

StoredSystem read_system(const std::filesystem::path& path, FileWarnings* warnings) {
  return for_file(path, [&] {
    FileContents read = read_contents(path, {.square = true}, warnings);
    return StoredSystem{as_matrix(std::move(read.first), {}), std::move(read.rhs),
                        std::move(read.guess), read.block_size};
  });
}

HostMatrix read_matrix(const std::filesystem::path& path, const ExpectedShape& expected,
                       FileWarnings* warnings) {
  return for_file(
      path, [&] { return as_matrix(read_contents(path, expected, warnings).first, expected); });
}

HostArray read_array(const std::filesystem::path& path, const ExpectedShape& expected,
                     FileWarnings* warnings) {
  return for_file(path, [&] {
    FileContents read = read_contents(path, expected, warnings);
    if (read.rhs && expected.rows) return std::move(*read.rhs);
    return as_array(std::move(read.first), expected);
  });
}

Mesh read_mesh(const std::filesystem::path& path) {
  return for_file(path, [&] {
    InputFile input(path);
    return read_gmsh(input);
  });
}

void write_matrix(const std::filesystem::path& path, const HostMatrix& matrix) {
  for_file(path, [&] { write_contents(path, matrix); });
}

void write_array(const std::filesystem::path& path, const HostArray& array) {
  for_file(path, [&] { write_contents(path, array); });
}

void write_text(const std::filesystem::path& path, std::string_view text) {
  for_file(path,
           [&] { write_stream(path, false, [&](OutputFile& output) { output.write(text); }); });
}

void write_mesh(const std::filesystem::path& path, const Mesh& mesh, const MeshFields& fields) {
  for_file(path, [&] {
    write_stream(path, false, [&](OutputFile& output) { write_vtu(output, mesh, fields); });
  });
}

std::vector<double> read_corners(const std::filesystem::path& path,
                                 const std::vector<std::int64_t>& shape) {
  return for_file(path, [&] {
    InputFile input(path);
    if (!input.head().starts_with(npy_magic))
      refuse("this is not a .npy file, as numpy.save writes");
    return read_npy_of_shape(input, shape);
  });
}

void write_image(const std::filesystem::path& path, const Image& image, const MeshFields& fields) {
  for_file(path, [&] {
    write_stream(path, false, [&](OutputFile& output) { write_vti(output, image, fields); });
  });
}

void check_writable(const std::filesystem::path& path) {
  for_file(path, [&] { check_replaceable(path); });
}

void check_output(const std::filesystem::path& path) {
  check_writable(path);
  for_file(path, [&] { output_format(path); });
}

FileWarnings convert(const std::filesystem::path& input, const std::filesystem::path& output) {
  KeptFiles kept;
  kept.keep(input, "the input");
  kept.check(output);
  FileWarnings warnings;
  if (is_named_vtu(output)) {
    check_writable(output);
    const Mesh mesh = read_mesh(input);
    write_mesh(output, mesh, labels_of(mesh));
    return warnings;
  }
  check_output(output);
  const FileContents read = for_file(input, [&] { return read_contents(input, {}, &warnings); });
  for_file(output, [&] {
    std::visit([&](const auto& held) { write_contents(output, held); }, read.first);
  });
  if (read.rhs || read.guess) {
    warnings.push_back(fmt::format(
        "{}: only the matrix was converted, and not the vectors after it", input.string()));
  }
  return warnings;
}

}  // namespace yoke
