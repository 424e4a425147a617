#include "yoke/solve/resident_route.hpp"

#include "yoke/sparse/blocks.hpp"

namespace yoke {

ResidentRoute::ResidentRoute(Matrix<double> matrix, const Hints& hints)
    : matrix_(std::move(matrix)),
      hints_(hints),
      shape_(shape_of(hints, {matrix_[0].rows, matrix_[0].columns, matrix_.entries()},
                      matrix_.rows()->ranks())) {}

DeviceProblem ResidentRoute::upload() {
  return with_hints(matrix_, hints_,
                    shape_.block_size > 0 ? shape_.block_size : sample_block_size(matrix_));
}

bool ResidentRoute::attempt(const std::function<void()>& work,
                            const std::function<void()>& release) {
  const std::exception_ptr error = ranks().attempt(work);
  if (error == nullptr) return true;
  release();
  std::rethrow_exception(error);
}

void ResidentRoute::describe(const Layout& rows, std::int64_t vector_bytes, Report& report) {
  report.rows = shape_.rows;
  report.entries = shape_.entries;
  report.device = rows.device(0).name();
  report.peak_bytes = {vector_bytes, rows.device(0).counters().peak_bytes};
}

}  // namespace yoke
