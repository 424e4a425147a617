#include "yoke/io/numpy/numpy_writers.hpp"

#include <complex>
#include <type_traits>

#include <fmt/format.h>

#include "yoke/io/numpy/npy_dtype.hpp"
#include "yoke/io/numpy/npy_header.hpp"
#include "yoke/io/numpy/zip_archive.hpp"

namespace yoke::io {
namespace {

using Complex = std::complex<double>;

template <class Element>
std::string descr_of() {
  const char kind = std::is_integral_v<Element>        ? 'i'
                    : std::is_same_v<Element, Complex> ? 'c'
                                                       : 'f';
  return fmt::format("{}{}{}", native_byte_order(), kind, sizeof(Element));
}

template <class Element>
std::string_view bytes_of(const std::vector<Element>& elements) {
  return {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(Element)};
}

/// Empty for a real source.
template <class MatrixOrArray>
std::vector<Complex> complex_values(const MatrixOrArray& source) {
  std::vector<Complex> values(source.imaginary.size());
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] = {source.values[k], source.imaginary[k]};
  return values;
}

template <class Element>
ZipMember member(std::string name, const std::vector<Element>& elements) {
  return {std::move(name), encode_npy_header({descr_of<Element>(), {std::ssize(elements)}}),
          bytes_of(elements)};
}

}  // namespace

void write_npy(OutputFile& file, const HostArray& array) {
  NpyHeader header{array.is_complex() ? descr_of<Complex>() : descr_of<double>(), {array.rows}};
  if (array.columns != 1) {
    header.shape.push_back(array.columns);
    header.fortran_order = true;
  }
  file.write(encode_npy_header(header));
  file.write(array.is_complex() ? bytes_of(complex_values(array)) : bytes_of(array.values));
}

void write_npz(const std::filesystem::path& path, const HostMatrix& matrix) {
  const std::vector<GlobalIndex> shape{matrix.rows, matrix.columns};
  const std::vector<Complex> values = complex_values(matrix);
  write_zip(path,
            {{"format.npy", encode_npy_header({"|S3", {}}), "csr"},
             member("shape.npy", shape),
             member("indptr.npy", matrix.row_starts),
             member("indices.npy", matrix.column_of),
             matrix.is_complex() ? member("data.npy", values) : member("data.npy", matrix.values)});
}

}  // namespace yoke::io
