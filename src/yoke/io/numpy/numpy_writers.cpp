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

std::string header_for(const HostArray& array, GlobalIndex rows) {
  NpyHeader header{array.is_complex() ? descr_of<Complex>() : descr_of<double>(), {rows}};
  if (array.columns != 1) {
    header.shape.push_back(array.columns);
    header.fortran_order = true;
  }
  return encode_npy_header(header);
}

}  // namespace

void write_npy(OutputFile& file, const HostArray& array) {
  file.write(header_for(array, array.rows));
  file.write(array.is_complex() ? bytes_of(complex_values(array)) : bytes_of(array.values));
}

void write_npy_rows(std::ostream& file, const HostArray& own, GlobalIndex first,
                    GlobalIndex total) {
  const std::string header = header_for(own, total);
  if (first == 0) file << header;
  const std::vector<Complex> complex = complex_values(own);
  const std::string_view bytes = own.is_complex() ? bytes_of(complex) : bytes_of(own.values);
  const GlobalIndex each = own.is_complex() ? sizeof(Complex) : sizeof(double);
  for (GlobalIndex column = 0; column < own.columns; ++column) {
    file.seekp(std::ssize(header) + (column * total + first) * each);
    file << bytes.substr(column * own.rows * each, own.rows * each);
  }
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
