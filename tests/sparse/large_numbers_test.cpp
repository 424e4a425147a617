#include <algorithm>
#include <cstring>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/api/host_import.hpp"
#include "yoke/core/names.hpp"
#include "yoke/methods/build.hpp"
#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/methods/multigrid/amg.hpp"
#include "yoke/sparse/profile/matrix_profile.hpp"

namespace yoke {
namespace {

/// Stands for the rest of a cluster. It owns rows, but holds nothing and does no work.
class AbsentDevice final : public HostDevice {
 public:
  AbsentDevice() : HostDevice(DeviceKind::cpu, "absent") {}
  [[nodiscard]] int threads() const override { return 1; }
  void run(std::function<void()> /*task*/) override {}
  void run_items(Index /*items*/, int /*weight*/, RangeWork /*work*/, Reduction /*sums*/) override {
  }

 private:
  [[nodiscard]] std::int64_t unused_bytes() const override { return std::int64_t{1} << 60; }
  void* do_allocate(std::size_t /*bytes*/) override { return this; }
  void do_release(void* /*memory*/, std::size_t /*bytes*/) override {}
  void do_copy(void* to, const void* /*from*/, std::size_t bytes, Direction direction) override {
    if (direction == Direction::to_host) std::memset(to, 0, bytes);
  }
  void do_wait() override {}
};

/// As a caller gives the rows from `first` on: with 64-bit columns, here in descending order.
HostMatrix imported(const HostMatrix& own, GlobalIndex first) {
  std::vector<GlobalIndex> columns(own.column_of.begin(), own.column_of.end());
  std::vector<double> values = own.values;
  for (GlobalIndex& column : columns) column += first;
  for (Index row = 0; row < own.rows; ++row) {
    std::reverse(&columns[own.row_starts[row]], columns.data() + own.row_starts[row + 1]);
    std::reverse(&values[own.row_starts[row]], values.data() + own.row_starts[row + 1]);
  }
  const GivenMatrix given{.rows = own.rows,
                          .row_indices = {own.row_starts.data(), true},
                          .column_of = {columns.data(), true},
                          .values = {values.data(), own.entries()}};
  Places places;
  HostMatrix matrix = import_pattern(given, first + own.rows, places);
  OrderedValues(given.values, matrix, places, *single_rank()).write_to(matrix);
  return matrix;
}

/// A system whose rows are the last of all, in two parts. Those before it are absent.
class LastRows {
 public:
  LastRows(const HostMatrix& own, GlobalIndex first, Device& device) : host_(imported(own, first)) {
    std::vector<Device*> devices(absent_parts, &absent_);
    devices.resize(absent_parts + 2, &device);
    std::vector<Index> counts(absent_parts);
    counts.insert(counts.end(), {own.rows / 3, own.rows - own.rows / 3});
    held_ = std::make_shared<Layout>(devices, counts);
    std::fill_n(counts.begin(), absent_parts, first / absent_parts);
    const LayoutPtr rows = held_->with_rows(counts);
    Matrix<double> uploaded = upload(host_, held_, rows);
    const ExchangePtr columns = uploaded.columns();
    matrix = {rows, columns, uploaded.release_arrays()};
  }

  [[nodiscard]] Vector<double> on_device(const std::vector<double>& values) const {
    Vector<double> x(matrix.rows());
    for (int p = absent_parts; p < held_->parts(); ++p)
      write_values(held_->device(p), x[p], values.data() + held_->first(p), held_->rows(p));
    return x;
  }

  [[nodiscard]] std::vector<double> on_host(const Vector<double>& x) const {
    std::vector<double> values(held_->total());
    for (int p = absent_parts; p < held_->parts(); ++p)
      held_->device(p).copy_to_host(&values[held_->first(p)], x[p],
                                    sizeof(double) * held_->rows(p));
    return values;
  }

 private:
  static constexpr int absent_parts = 4;
  AbsentDevice absent_;
  HostMatrix host_;
  LayoutPtr held_;

 public:
  Matrix<double> matrix;
};

YOKE_SUITE(LargeNumbers, every_device());

TEST_P(LargeNumbers, MultigridSolvesRowsThatAreNumberedPast32Bits) {
  for (const GlobalIndex first :
       {(GlobalIndex{1} << 31) - 1000, (GlobalIndex{1} << 32) - 1000, GlobalIndex{6000000000}}) {
    for (const double wind : {0.0, 2.0}) {
      const Problem problem = problem_of(diffusion({.side = 50, .wind = wind}));
      const LastRows last(problem.matrix, first, device());
      ASSERT_EQ(last.matrix.rows()->total(), first + problem.matrix.rows);
      const System<double> system{last.matrix, make_operator(last.matrix), wind == 0};
      EXPECT_EQ(profile_matrix(last.matrix).symmetric, system.symmetric);

      const auto krylov = make_iteration<double>(method_named(wind == 0 ? "cg" : "bicgstab"),
                                                 {system.product, make_amg(system, {}), {}});
      Vector<double> r = last.on_device(problem.rhs.values);
      Vector<double> x(system.rows());
      krylov->solve(r, x, {.reduction = 1e-10, .max_iterations = 30}, {});
      EXPECT_LT(relative_error(last.on_host(x), known_solution(problem.matrix.rows)), 1e-7);
    }
  }
}

}  // namespace
}  // namespace yoke
