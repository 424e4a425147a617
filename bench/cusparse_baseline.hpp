#pragma once

#include <string>

#include "yoke/core/host_arrays.hpp"

namespace yoke::bench {

/// Yardsticks that show whether two GPUs, or two days on one, are comparable.
struct GpuBaseline {
  std::string gpu_name;
  double product_seconds = 0;        // One cuSPARSE product, fp64 CSR or BSR with 32-bit indices.
  double copy_bytes_per_second = 0;  // Counts bytes read and bytes written.
};

/// Exists only in a CUDA build. Throws ResourceError.
GpuBaseline measure_gpu_baseline(int gpu, const HostMatrix& matrix);

}  // namespace yoke::bench
