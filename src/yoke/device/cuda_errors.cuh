#pragma once

#include <cuda_runtime.h>

namespace yoke::cuda {

/// For a call whose failure is no error. The runtime remembers each failure, and the next launch
/// that asks for the last one would take it for its own.
inline bool succeeded(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

}  // namespace yoke::cuda
