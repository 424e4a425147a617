#include <algorithm>
#include <span>

#include "yoke/io/errors.hpp"
#include "yoke/io/matrix_market/matrix_market.hpp"
#include "yoke/io/text/records.hpp"
#include "yoke/io/triplets.hpp"

namespace yoke::io {
namespace {

/// The factors that take an entry to its mirror image across the diagonal.
struct MirrorSigns {
  double real;
  double imaginary;

  explicit MirrorSigns(Symmetry symmetry)
      : real(symmetry == Symmetry::skew_symmetric ? -1 : 1),
        imaginary(symmetry == Symmetry::symmetric ? 1 : -1) {}
};

/// Reads the value that ends a line.
void parse_value(Fields& fields, ValueKind kind, Numbers& numbers) {
  if (kind == ValueKind::real) {
    numbers.append(fields.number("value"));
    fields.finish("one entry with a real value");
  } else if (kind == ValueKind::complex) {
    const double real = fields.number("real part");
    numbers.append(real, fields.number("imaginary part"));
    fields.finish("one entry with a complex value");
  } else {
    numbers.append(1);
    fields.finish("the indices of a pattern");
  }
}

Triplets mirror_image(const Triplets& stored, MirrorSigns signs) {
  const auto& [values, imaginary] = stored.numbers;
  Triplets image;
  image.reserve(stored.size());
  for (std::size_t k = 0; k < stored.size(); ++k) {
    if (stored.rows[k] == stored.columns[k]) continue;
    image.rows.push_back(stored.columns[k]);
    image.columns.push_back(stored.rows[k]);
    image.numbers.values.push_back(signs.real * values[k]);
    if (!imaginary.empty()) image.numbers.imaginary.push_back(signs.imaginary * imaginary[k]);
  }
  return image;
}

bool uses_both_triangles(const std::deque<Triplets>& batches) {
  bool below = false;
  bool above = false;
  for (const Triplets& batch : batches) {
    for (std::size_t k = 0; k < batch.size(); ++k) {
      below |= batch.rows[k] > batch.columns[k];
      above |= batch.rows[k] < batch.columns[k];
    }
  }
  return below && above;
}

/// Mirroring a file that lists both halves would silently double all but the diagonal.
void refuse_mirrored_pairs(const HostMatrix& stored) {
  const auto columns_of = [&](Index row) {
    return std::span(stored.column_of.begin() + stored.row_starts[row],
                     stored.column_of.begin() + stored.row_starts[row + 1]);
  };
  for (Index row = 0; row < stored.rows; ++row) {
    for (const Index column : columns_of(row)) {
      if (column < row && std::ranges::binary_search(columns_of(column), row)) {
        refuse(
            "the banner names a symmetry, but both ({0}, {1}) and ({1}, {0}) are listed; write "
            "'general', or list one triangle",
            row + 1, column + 1);
      }
    }
  }
}

FileContents read_coordinates(TextFile& file, const Banner& banner, const SizeLine& size) {
  const int base = banner.amgx && banner.amgx->counts_from_zero ? 0 : 1;
  const auto parse = [&](Fields& fields, Triplets& batch) {
    const Index row = fields.index("row index", size.shape.rows, base);
    const Index column =
        banner.is_vector ? 0 : fields.index("column index", size.shape.columns, base);
    batch.rows.push_back(row);
    batch.columns.push_back(column);
    parse_value(fields, banner.kind, batch.numbers);
    if (banner.symmetry == Symmetry::skew_symmetric && row == column) {
      const auto& [values, imaginary] = batch.numbers;
      if (values.back() != 0 || (!imaginary.empty() && imaginary.back() != 0)) {
        refuse("the diagonal of a skew-symmetric matrix must be zero");
      }
    }
  };
  auto batches = read_records<Triplets>(file, size.entries, parse,
                                        banner.amgx ? Surplus::left : Surplus::refused);

  if (banner.symmetry != Symmetry::general) {
    if (uses_both_triangles(batches)) {
      at_line(banner.line, [&] { refuse_mirrored_pairs(gather_rows(size.shape, batches)); });
    }
    const std::int64_t stored = std::ssize(batches);
    batches.resize(2 * stored);
    parallel_for(stored, [&](std::int64_t b) {
      batches[stored + b] = mirror_image(batches[b], MirrorSigns(banner.symmetry));
    });
  }
  FileContents read;
  if (banner.amgx) {
    read_amgx_sections(file, *banner.amgx, size.shape, banner.kind == ValueKind::complex, batches,
                       read);
  }
  read.first = gather_rows(size.shape, batches);
  return read;
}

/// `stored` is the lower triangle by columns, with or without the diagonal of a skew matrix.
HostArray unfold_triangle(const Numbers& stored, Shape shape, Symmetry symmetry) {
  HostArray array = zero_array(shape, !stored.imaginary.empty());
  const bool has_diagonal = 2 * std::ssize(stored.values) > shape.elements();
  const auto unfold = [&](const std::vector<double>& from, double sign, std::vector<double>& to) {
    const GlobalIndex n = shape.rows;
    auto next = from.begin();
    for (GlobalIndex column = 0; column < n; ++column) {
      if (has_diagonal) to[column * n + column] = *next++;
      if (symmetry == Symmetry::skew_symmetric && to[column * n + column] != 0) {
        refuse("the diagonal of a skew-symmetric matrix must be zero, but ({0}, {0}) is not",
               column + 1);
      }
      for (GlobalIndex row = column + 1; row < n; ++row) {
        to[row * n + column] = sign * *next;
        to[column * n + row] = *next++;
      }
    }
  };
  const MirrorSigns signs(symmetry);
  unfold(stored.values, signs.real, array.values);
  if (array.is_complex()) unfold(stored.imaginary, signs.imaginary, array.imaginary);
  return array;
}

HostArray read_dense(TextFile& file, const Banner& banner, const SizeLine& size) {
  const auto parse = [&](Fields& fields, Numbers& batch) {
    parse_value(fields, banner.kind, batch);
  };
  const bool is_skew = banner.symmetry == Symmetry::skew_symmetric;
  auto batches =
      read_records<Numbers>(file, size.entries, parse, is_skew ? Surplus::left : Surplus::refused);
  if (is_skew) {
    // The format leaves out the diagonal, but some releases of SciPy write it.
    const std::int64_t line = file.line_number();
    batches.push_back(joined(read_records<Numbers>(file, std::nullopt, parse)));
    if (const auto more = std::ssize(batches.back().values); more != 0 && more != size.shape.rows) {
      refuse("line {}: more entries than the {} that the header promises, or {} with the diagonal",
             line, size.entries, size.entries + size.shape.rows);
    }
  }
  Numbers stored = joined(batches);
  batches.clear();
  if (banner.symmetry != Symmetry::general) {
    return unfold_triangle(stored, size.shape, banner.symmetry);
  }
  return {size.shape.rows, size.shape.columns, std::move(stored.values),
          std::move(stored.imaginary)};
}

}  // namespace

FileContents read_matrix_market(TextFile& file, const Banner& banner,
                                const ExpectedShape& expected) {
  const SizeLine size = read_size_line(file, banner, expected);
  if (banner.is_coordinate) return read_coordinates(file, banner, size);
  return {read_dense(file, banner, size)};
}

}  // namespace yoke::io
