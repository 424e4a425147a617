#include "yoke/staging/device_staging.hpp"

#include "yoke/sparse/blocks.hpp"

namespace yoke {

DeviceStaging::DeviceStaging(Matrix<double> matrix, Hints hints)
    : matrix_(std::move(matrix)),
      hints_(std::move(hints)),
      shape_(shape_of(hints_, scalar_size(matrix_), matrix_.rows()->ranks())) {}

DeviceProblem DeviceStaging::upload() {
  if (shape_.block_size > 0) return with_hints(matrix_, hints_, shape_.block_size);
  if (shape_.entry_size > 1) return with_hints(matrix_, hints_, shape_.entry_size);
  DeviceProblem problem = with_hints(matrix_, hints_, sample_block_size(matrix_));
  problem.padded_block_size = 0;
  return problem;
}

bool DeviceStaging::attempt(const std::function<void()>& work,
                            const std::function<void()>& release) {
  const std::exception_ptr error = ranks().attempt(work);
  if (error == nullptr) return true;
  release();
  std::rethrow_exception(error);
}

void DeviceStaging::describe(const Layout& rows, std::int64_t vector_bytes, Report& report) {
  report.rows = shape_.rows;
  report.entries = shape_.entries;
  report.device = rows.device(0).name();
  report.peak_bytes = {vector_bytes, rows.device(0).counters().peak_bytes};
}

}  // namespace yoke
