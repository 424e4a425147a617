#include <algorithm>
#include <span>

#include "yoke/io/errors.hpp"
#include "yoke/io/matrix_market.hpp"
#include "yoke/io/records.hpp"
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

HostMatrix read_coordinates(TextFile& file, const Banner& banner, const SizeLine& size) {
  auto batches = read_records<Triplets>(file, size.entries, [&](Fields& fields, Triplets& batch) {
    const Index row = fields.index("row index", size.shape.rows);
    const Index column = banner.is_vector ? 0 : fields.index("column index", size.shape.columns);
    batch.rows.push_back(row);
    batch.columns.push_back(column);
    parse_value(fields, banner.kind, batch.numbers);
    if (banner.symmetry == Symmetry::skew_symmetric && row == column) {
      const auto& [values, imaginary] = batch.numbers;
      if (values.back() != 0 || (!imaginary.empty() && imaginary.back() != 0)) {
        refuse("the diagonal of a skew-symmetric matrix must be zero");
      }
    }
  });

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
  return gather_rows(size.shape, batches);
}

/// `stored` is the lower triangle by columns, without the diagonal if that must be zero.
HostArray unfold_triangle(const Numbers& stored, Shape shape, Symmetry symmetry) {
  HostArray array = zero_array(shape, !stored.imaginary.empty());
  const auto unfold = [&](const std::vector<double>& from, double sign, std::vector<double>& to) {
    const GlobalIndex n = shape.rows;
    auto next = from.begin();
    for (GlobalIndex column = 0; column < n; ++column) {
      if (symmetry != Symmetry::skew_symmetric) to[column * n + column] = *next++;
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
  Numbers stored =
      joined(read_records<Numbers>(file, size.entries, [&](Fields& fields, Numbers& batch) {
        parse_value(fields, banner.kind, batch);
      }));
  if (banner.symmetry != Symmetry::general) {
    return unfold_triangle(stored, size.shape, banner.symmetry);
  }
  return {size.shape.rows, size.shape.columns, std::move(stored.values),
          std::move(stored.imaginary)};
}

}  // namespace

Contents read_matrix_market(TextFile& file, const Banner& banner, const ExpectedShape& expected) {
  const SizeLine size = read_size_line(file, banner, expected);
  if (banner.is_coordinate) return read_coordinates(file, banner, size);
  return read_dense(file, banner, size);
}

}  // namespace yoke::io
