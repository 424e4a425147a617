#pragma once

// As much of CUDA as generated solvers use, on one thread of a CPU. It proves their logic only.
// Blocks and threads run backwards, memory starts as NaN, and the limits of a launch are checked.

#include <setjmp.h>
#include <ucontext.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include <math.h>

#define __global__
#define __device__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned along = 1, unsigned across = 1, unsigned up = 1) : x(along), y(across), z(up) {}
};
inline dim3 threadIdx, blockIdx, blockDim, gridDim;

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
struct cudaDeviceProp {
  const char* name = "CUDA on a CPU";
};

inline const char* cudaGetErrorString(cudaError_t) { return "invalid value"; }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp*, int) { return cudaSuccess; }
inline cudaError_t cudaFree(void* memory) { return std::free(memory), cudaSuccess; }
inline cudaError_t cudaMemset(void* to, int byte, size_t count) {
  return std::memset(to, byte, count), cudaSuccess;
}
inline cudaError_t cudaMalloc(void** memory, size_t count) {
  return cudaMemset(*memory = std::malloc(count), 0xff, count);
}
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t count, cudaMemcpyKind) {
  return std::memcpy(to, from, count), cudaSuccess;
}

namespace cuda_on_cpu {

/// Each thread of a block has a stack of its own, and runs until it meets a barrier or ends.
struct Thread {
  std::vector<char> stack = std::vector<char>(1 << 16);
  bool is_started = false;
  bool is_done = false;
  jmp_buf place;
  double offered = 0;
};

inline std::vector<Thread> threads(1024);
inline jmp_buf scheduler;
inline std::function<void()> kernel;

inline unsigned rank() { return threadIdx.y * blockDim.x + threadIdx.x; }

inline void pause() {
  if (_setjmp(threads[rank()].place) == 0) _longjmp(scheduler, 1);
}

inline void serve() {
  for (;; pause()) {
    kernel();
    threads[rank()].is_done = true;
  }
}

inline void resume(Thread& thread) {
  if (_setjmp(scheduler) != 0) return;
  if (std::exchange(thread.is_started, true)) _longjmp(thread.place, 1);
  ucontext_t start;
  getcontext(&start);
  start.uc_stack = {thread.stack.data(), 0, thread.stack.size()};
  makecontext(&start, serve, 0);
  setcontext(&start);
}

/// Returns false if some threads end while others wait at a barrier.
inline bool run_block() {
  const unsigned size = blockDim.x * blockDim.y;
  unsigned done = 0;
  while (done == 0) {
    for (unsigned n = size; n-- > 0;) {
      threadIdx = {n % blockDim.x, n / blockDim.x, 0};
      resume(threads[n]);
      done += std::exchange(threads[n].is_done, false);
    }
  }
  return done == size;
}

template <class... Parameters, size_t... Numbers>
void call(void (*function)(Parameters...), void** arguments, std::index_sequence<Numbers...>) {
  function(*static_cast<Parameters*>(arguments[Numbers])...);
}

}  // namespace cuda_on_cpu

inline void __syncthreads() { cuda_on_cpu::pause(); }

inline double __shfl_down_sync(unsigned, double value, unsigned distance) {
  using namespace cuda_on_cpu;
  threads[rank()].offered = value;
  cuda_on_cpu::pause();
  if (rank() % 32 + distance < 32) value = threads[rank() + distance].offered;
  cuda_on_cpu::pause();
  return value;
}

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*function)(Parameters...), dim3 groups, dim3 threads,
                             void** arguments) {
  const unsigned size = threads.x * threads.y;
  const unsigned blocks = groups.x * groups.y * groups.z;
  if (size == 0 || size > 1024 || blocks == 0 || groups.y > 65535 || groups.z > 65535) {
    return cudaErrorInvalidValue;
  }
  gridDim = groups, blockDim = threads;
  cuda_on_cpu::kernel = [=] {
    cuda_on_cpu::call(function, arguments, std::index_sequence_for<Parameters...>());
  };
  for (unsigned n = blocks; n-- > 0;) {
    blockIdx = {n % groups.x, n / groups.x % groups.y, n / groups.x / groups.y};
    if (!cuda_on_cpu::run_block()) return cudaErrorInvalidValue;
  }
  return cudaSuccess;
}
