#include "yoke/io/file_name.hpp"

#include "yoke/io/errors.hpp"
#include "yoke/io/text/letter_case.hpp"

namespace yoke::io {

std::optional<NamedFormat> format_named_by(const std::filesystem::path& path) {
  const std::filesystem::path name = lower_case(path.filename().string());
  const bool gzipped = name.extension() == ".gz";
  const std::filesystem::path extension = gzipped ? name.stem().extension() : name.extension();
  if (extension == ".mtx" || extension == ".mm") return {{FileFormat::matrix_market, gzipped}};
  if (extension == ".npz" && !gzipped) return {{FileFormat::npz, false}};
  if (extension == ".npy") return {{FileFormat::npy, gzipped}};
  if (extension == ".txt" || extension == ".dat") return {{FileFormat::columns, gzipped}};
  if (extension == ".csv") return {{FileFormat::csv, gzipped}};
  return std::nullopt;
}

NamedFormat output_format(const std::filesystem::path& path) {
  if (const auto format = format_named_by(path)) return *format;
  if (is_named_mat(path)) {
    refuse("Yoke does not write MATLAB's .mat files; use .txt, which MATLAB's readmatrix reads");
  }
  refuse(
      "the extension names no format for a matrix or vectors; use .mtx, .mtx.gz, .npz, .npy, .txt "
      "or .csv, or convert a mesh to .vtu");
}

bool is_named_vtu(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".vtu";
}

bool is_named_pvtu(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".pvtu";
}

bool is_named_vti(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".vti";
}

bool is_named_mat(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".mat";
}

}  // namespace yoke::io
