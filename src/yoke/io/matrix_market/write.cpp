#include <algorithm>

#include <fmt/format.h>

#include "yoke/io/matrix_market/matrix_market.hpp"
#include "yoke/io/text/text_output.hpp"

namespace yoke::io {
namespace {

template <class MatrixOrArray>
std::string banner_of(const MatrixOrArray& source, std::string_view format) {
  return fmt::format("%%MatrixMarket matrix {} {} general\n", format,
                     source.is_complex() ? "complex" : "real");
}

template <class MatrixOrArray>
void append_value_line(std::string& text, const MatrixOrArray& source, GlobalIndex k) {
  append_number(text, source.values[k]);
  if (source.is_complex()) {
    text += ' ';
    append_number(text, source.imaginary[k]);
  }
  text += '\n';
}

}  // namespace

void write_matrix_market(OutputFile& file, const HostMatrix& matrix) {
  file.write(banner_of(matrix, "coordinate"));
  file.write(fmt::format("{} {} {}\n", matrix.rows, matrix.columns, matrix.entries()));
  const auto& starts = matrix.row_starts;
  write_in_parallel(
      file, matrix.entries(), [&](GlobalIndex begin, GlobalIndex end, std::string& text) {
        GlobalIndex row_from_one = std::ranges::upper_bound(starts, begin) - starts.begin();
        for (GlobalIndex k = begin; k < end; ++k) {
          while (k >= starts[row_from_one]) ++row_from_one;
          append_number(text, row_from_one);
          text += ' ';
          append_number(text, matrix.column_of[k] + 1);
          text += ' ';
          append_value_line(text, matrix, k);
        }
      });
}

void write_matrix_market(OutputFile& file, const HostArray& array) {
  file.write(banner_of(array, "array"));
  file.write(fmt::format("{} {}\n", array.rows, array.columns));
  write_in_parallel(file, std::ssize(array.values),
                    [&](GlobalIndex begin, GlobalIndex end, std::string& text) {
                      for (GlobalIndex k = begin; k < end; ++k) append_value_line(text, array, k);
                    });
}

}  // namespace yoke::io
