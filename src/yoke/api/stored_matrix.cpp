#include "yoke/api/stored_matrix.hpp"

#include <limits>

#include "yoke/api/device_import.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/sparse/transfer.hpp"

namespace yoke {

using io::refuse;

Index total_rows(Index own, Ranks& ranks) {
  const double total = ranks.sum(own);
  constexpr Index most = std::numeric_limits<Index>::max();
  if (total == 0) refuse("the matrix has no rows");
  if (total > most) refuse("the matrix has {} rows, but can have at most {}", total, most);
  return static_cast<Index>(total);
}

bool StoredMatrix::assign(const GivenMatrix& given, bool may_be_resident, const RanksPtr& ranks) {
  const Index columns = total_rows(given.rows, *ranks);
  const bool is_alike = exists() && given.values.is_complex == is_complex_;
  if (is_alike && !resident_.empty() && has_pattern_of(resident_, given)) {
    renew_resident(given.values);
    return true;
  }
  bool keeps_pattern = false;
  Matrix<double> imported = may_be_resident ? import_on_device(given, ranks) : Matrix<double>();
  if (imported.empty()) {
    keeps_pattern = assign_on_host(HostCopies().of(given), columns, *ranks);
  } else {
    system_.matrix = {};
    places_ = {};
  }
  resident_ = std::move(imported);
  rows_ = given.rows;
  given_entries_ = given.entries();
  is_complex_ = given.values.is_complex;
  return keeps_pattern;
}

bool StoredMatrix::assign_on_host(const GivenMatrix& given, Index columns, Ranks& ranks) {
  HostMatrix& stored = system_.matrix;
  const bool is_alike = stored.columns == columns && given.values.is_complex == is_complex_;
  Places places;
  std::optional<HostMatrix> fresh;
  if (!is_alike || !has_pattern_of(stored, given)) {
    ranks.check_own([&] { fresh = import_pattern(given, columns, places); });
  }
  if (fresh && is_alike && fresh->row_starts == stored.row_starts &&
      fresh->column_of == stored.column_of) {
    fresh.reset();
  }
  const OrderedValues values(given.values, fresh ? *fresh : stored, places, ranks);
  ranks.meet();
  if (fresh) stored = std::move(*fresh);
  values.write_to(stored);
  places_ = std::move(places);
  return !fresh;
}

void StoredMatrix::renew(const GivenValues& values, Ranks& ranks) {
  if (!exists()) refuse("there is no matrix to update yet");
  if (values.entries != given_entries_) {
    refuse("there are {} new values, but the matrix was given with {} entries", values.entries,
           given_entries_);
  }
  if (values.is_complex != is_complex_) {
    refuse("the matrix is {0}, so its new values must be {0}", is_complex_ ? "complex" : "real");
  }
  if (!resident_.empty()) return renew_resident(values);
  HostCopies copies;
  const OrderedValues ordered(copies.of(values), system_.matrix, places_, ranks);
  ranks.meet();
  ordered.write_to(system_.matrix);
}

void StoredMatrix::renew_resident(const GivenValues& values) {
  Device& device = resident_.device(0);
  Buffer<double> uploaded;
  if (values.memory != &device) {
    uploaded = Buffer<double>(device, std::span(HostCopies().of(values).data, values.entries));
  }
  const GivenValues there{uploaded.size() > 0 ? uploaded.data() : values.data, values.entries,
                          false, &device};
  if (!are_finite(there)) {
    const OrderedValues names_the_fault(HostCopies().of(values), download(resident_), {},
                                        resident_.rows()->ranks());
  }
  copy_values(device, resident_.values_to_renew(0), there.data, there.entries);
  device.wait();
}

void StoredMatrix::move_to_host() {
  if (resident_.empty()) return;
  system_.matrix = download(resident_);
  resident_ = {};
}

}  // namespace yoke
