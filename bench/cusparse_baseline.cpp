#include "cusparse_baseline.hpp"

#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <memory>
#include <type_traits>
#include <vector>

#include "yoke/core/error.hpp"

namespace yoke::bench {
namespace {

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // Clears it, or the next solve would take it for its own.
  throw ResourceError(fmt::format("CUDA: {}", cudaGetErrorString(error)));
}

void check(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  throw ResourceError(fmt::format("cuSPARSE: {}", cusparseGetErrorString(status)));
}

/// Owns the handle that `create(&handle, arguments...)` makes.
template <class Handle, class... Parameters>
auto own(auto(*create)(Handle*, Parameters...), auto destroy, auto... arguments) {
  Handle handle = nullptr;
  check(create(&handle, arguments...));
  return std::unique_ptr<std::remove_pointer_t<Handle>, decltype(destroy)>(handle, destroy);
}

auto allocate(std::size_t bytes) { return own(cudaMalloc, cudaFree, bytes); }

template <class T>
auto upload(const std::vector<T>& values) {
  const std::size_t bytes = values.size() * sizeof(T);
  auto memory = allocate(bytes);
  check(cudaMemcpy(memory.get(), values.data(), bytes, cudaMemcpyHostToDevice));
  return memory;
}

/// Seconds for one call, in the fastest of a few batches. A batch hides the cost of waiting.
template <class Enqueue>
double seconds_per_call(const Enqueue& enqueue) {
  constexpr int batches = 3;
  constexpr int calls = 20;
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> fastest = std::chrono::duration<double>::max();
  for (int batch = 0; batch < batches; ++batch) {
    check(cudaDeviceSynchronize());
    const auto start = Clock::now();
    for (int call = 0; call < calls; ++call) check(enqueue());
    check(cudaDeviceSynchronize());
    fastest = std::min<decltype(fastest)>(fastest, Clock::now() - start);
  }
  return fastest.count() / calls;
}

double product_seconds(const HostMatrix& matrix) {
  if (matrix.entries() > std::numeric_limits<Index>::max()) {
    throw ResourceError("the matrix has too many entries for 32-bit indices");
  }
  const auto starts =
      upload(std::vector<Index>(matrix.row_starts.begin(), matrix.row_starts.end()));
  const auto columns = upload(matrix.column_of);
  const auto values = upload(matrix.values);
  const auto x_values = upload(std::vector<double>(matrix.columns * matrix.block_size, 1.0));
  const auto y_values = upload(std::vector<double>(matrix.rows * matrix.block_size));

  const auto library = own(cusparseCreate, cusparseDestroy);
  const double one = 1;
  const double zero = 0;
  if (matrix.block_size > 1) {
    // It is nearly twice as fast on blocks stored by columns, so it gets to read them as such.
    const auto kind = own(cusparseCreateMatDescr, cusparseDestroyMatDescr);
    return seconds_per_call([&] {
      return cusparseDbsrmv(
          library.get(), CUSPARSE_DIRECTION_COLUMN, CUSPARSE_OPERATION_NON_TRANSPOSE, matrix.rows,
          matrix.columns, static_cast<int>(matrix.entries()), &one, kind.get(),
          static_cast<double*>(values.get()), static_cast<int*>(starts.get()),
          static_cast<int*>(columns.get()), matrix.block_size, static_cast<double*>(x_values.get()),
          &zero, static_cast<double*>(y_values.get()));
    });
  }
  const auto a = own(cusparseCreateCsr, cusparseDestroySpMat, matrix.rows, matrix.columns,
                     matrix.entries(), starts.get(), columns.get(), values.get(),
                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  const auto x =
      own(cusparseCreateDnVec, cusparseDestroyDnVec, matrix.columns, x_values.get(), CUDA_R_64F);
  const auto y =
      own(cusparseCreateDnVec, cusparseDestroyDnVec, matrix.rows, y_values.get(), CUDA_R_64F);

  const auto call = [&](auto step, auto* last_argument) {
    return step(library.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a.get(), x.get(), &zero,
                y.get(), CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last_argument);
  };
  std::size_t workspace_bytes = 0;
  check(call(cusparseSpMV_bufferSize, &workspace_bytes));
  const auto workspace = allocate(workspace_bytes);
  return seconds_per_call([&] { return call(cusparseSpMV, workspace.get()); });
}

double copy_bytes_per_second() {
  constexpr std::size_t bytes = std::size_t{1} << 30U;  // Far beyond any cache.
  const auto source = allocate(bytes);
  const auto target = allocate(bytes);
  check(cudaMemset(source.get(), 1, bytes));
  const double seconds = seconds_per_call(
      [&] { return cudaMemcpyAsync(target.get(), source.get(), bytes, cudaMemcpyDeviceToDevice); });
  return 2.0 * bytes / seconds;
}

}  // namespace

GpuBaseline measure_gpu_baseline(int gpu, const HostMatrix& matrix) {
  check(cudaSetDevice(gpu));
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu));
  return {properties.name, product_seconds(matrix), copy_bytes_per_second()};
}

}  // namespace yoke::bench
