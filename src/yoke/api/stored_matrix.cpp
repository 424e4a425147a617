#include "yoke/api/stored_matrix.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "yoke/api/device_import.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/sparse/algebra/triangle.hpp"
#include "yoke/sparse/distribution/transfer.hpp"

namespace yoke {

using io::refuse;

GlobalIndex total_rows(GlobalIndex own, Ranks& ranks) {
  constexpr Index most = std::numeric_limits<Index>::max();
  if (own > most) refuse("the matrix has {} rows on one rank, but can have at most {}", own, most);
  const double total = ranks.sum(own);
  if (total == 0) refuse("the matrix has no rows");
  return static_cast<GlobalIndex>(total);
}

bool StoredMatrix::assign(const GivenMatrix& given, bool may_be_resident, const RanksPtr& ranks) {
  const bool keeps_pattern = store(given, may_be_resident, ranks);
  const bool allowed_updates = std::exchange(may_be_updated_, given.may_be_updated);
  if (!may_be_updated_) {
    triangle_.reset();
    places_ = Places();
  }
  return keeps_pattern && allowed_updates && may_be_updated_;
}

bool StoredMatrix::store(const GivenMatrix& given, bool may_be_resident, const RanksPtr& ranks) {
  const int size = given.values.block_size;
  const GlobalIndex columns = total_rows(GlobalIndex{given.rows} * size, *ranks) / size;
  if (ranks->any(given.is_triangle) && !given.is_triangle) {
    refuse("some ranks gave one triangle of a symmetric matrix, and some did not");
  }
  if (!given.is_triangle && is_alike(given.values) && !resident_.empty() &&
      has_pattern_of(resident_, given)) {
    renew_resident(given.values);
    form_ = given.values;
    return true;
  }
  bool keeps_pattern = false;
  Matrix<double> imported =
      may_be_resident && !given.is_triangle ? import_on_device(given, ranks) : Matrix<double>();
  if (given.is_triangle) {
    keeps_pattern = assign_triangle(HostCopies().of(given), columns, *ranks);
  } else if (imported.empty()) {
    keeps_pattern = assign_on_host(HostCopies().of(given), columns, *ranks);
  } else {
    system_.matrix = {};
    places_ = Places();
  }
  if (!given.is_triangle) triangle_.reset();
  resident_ = std::move(imported);
  rows_ = given.rows * size;
  form_ = given.values;
  return keeps_pattern;
}

bool StoredMatrix::is_alike(const GivenValues& values) const {
  return exists() && values.is_complex == form_.is_complex && values.block_size == form_.block_size;
}

bool StoredMatrix::assign_on_host(const GivenMatrix& given, GlobalIndex columns, Ranks& ranks) {
  HostMatrix& stored = system_.matrix;
  const bool may_keep = stored.columns == columns && is_alike(given.values);
  Places places;
  std::optional<HostMatrix> fresh;
  if (!may_keep || !has_pattern_of(stored, given)) {
    ranks.check_own([&] { fresh = import_pattern(given, columns, places); });
  }
  if (fresh && may_keep && fresh->row_starts == stored.row_starts &&
      fresh->column_of == stored.column_of && fresh->pages == stored.pages) {
    fresh.reset();
  }
  const OrderedValues values(given.values, fresh ? *fresh : stored, places, ranks);
  ranks.meet();
  if (fresh) stored = std::move(*fresh);
  values.write_to(stored);
  places_ = std::move(places);
  return !fresh;
}

bool StoredMatrix::assign_triangle(const GivenMatrix& given, GlobalIndex columns, Ranks& ranks) {
  Places places;
  HostMatrix triangle;
  ranks.check_own([&] { triangle = import_pattern(given, columns, places); });
  OrderedValues(given.values, triangle, places, ranks).write_to(triangle);
  const bool keeps_pattern = mirror(triangle, ranks) && is_alike(given.values);
  triangle_ = std::move(triangle);
  places_ = std::move(places);
  return keeps_pattern;
}

/// Stores the whole matrix. Returns whether its pattern, and so each array, is the same as before.
bool StoredMatrix::mirror(const HostMatrix& triangle, Ranks& ranks) {
  HostMatrix whole = whole_of_triangle(triangle, ranks, 0);
  ranks.meet();
  HostMatrix& stored = system_.matrix;
  if (whole.columns != stored.columns || whole.block_size != stored.block_size ||
      whole.is_complex() != stored.is_complex() || whole.row_starts != stored.row_starts ||
      whole.column_of != stored.column_of) {
    stored = std::move(whole);
    return false;
  }
  std::ranges::copy(whole.values, stored.values.begin());
  std::ranges::copy(whole.imaginary, stored.imaginary.begin());
  return true;
}

void StoredMatrix::renew(const GivenValues& numbers, Ranks& ranks) {
  if (!exists()) refuse("there is no matrix to update yet");
  if (!may_be_updated_)
    refuse("the matrix was given with YOKE_NO_UPDATES; give it again as a whole");
  const GlobalIndex expected = form_.entries * form_.block_size * form_.block_size;
  if (numbers.entries != expected) {
    refuse("there are {} new values, but the matrix was given with {} entries", numbers.entries,
           expected);
  }
  if (numbers.is_complex != form_.is_complex) {
    refuse("the matrix is {0}, so its new values must be {0}",
           form_.is_complex ? "complex" : "real");
  }
  GivenValues values = form_;
  values.data = numbers.data;
  values.memory = numbers.memory;
  if (!resident_.empty()) return renew_resident(values);
  HostCopies copies;
  if (triangle_) {
    // Only its pattern matters later, so values that are refused do no harm there.
    OrderedValues(copies.of(values), *triangle_, places_, ranks).write_to(*triangle_);
    std::ignore = mirror(*triangle_, ranks);
    return;
  }
  const OrderedValues ordered(copies.of(values), system_.matrix, places_, ranks);
  ranks.meet();
  ordered.write_to(system_.matrix);
}

void StoredMatrix::renew_resident(const GivenValues& values) {
  Device& device = resident_.device(0);
  Buffer<double> uploaded;
  GivenValues there = values;
  if (values.memory != &device) {
    uploaded = Buffer<double>(
        device, std::span(HostCopies().of(values).data, values.entries * values.width()));
    there.data = uploaded.data();
    there.memory = &device;
  }
  if (!take_values(resident_, there)) {
    const OrderedValues names_the_fault(HostCopies().of(values), download(resident_), {},
                                        resident_.rows()->ranks());
  }
  device.wait();
}

void StoredMatrix::move_to_host() {
  if (resident_.empty()) return;
  system_.matrix = download(resident_);
  resident_ = {};
}

}  // namespace yoke
