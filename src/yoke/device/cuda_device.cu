#include <cstring>
#include <limits>
#include <string>

#include "yoke/core/error.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/device/cuda_device.cuh"

namespace yoke::cuda {
namespace {

// Small reads go through pinned memory, which spares them the driver's own staging.
constexpr std::size_t pinned_bytes = 4096;

}  // namespace

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw ResourceError(std::string("the GPU failed: ") + cudaGetErrorString(status));
  }
}

CudaDevice::CudaDevice(int ordinal) : Device(DeviceKind::cuda, "gpu:" + std::to_string(ordinal)) {
  check(cudaSetDevice(ordinal));
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, ordinal));
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  check(cudaMemPoolCreate(&pool_, &properties));
  auto keep_everything = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_everything));

  check(cudaMalloc(&block_totals_, sizeof(double) * most_reducing_blocks * most_totals));
  check(cudaMalloc(&finished_blocks_, sizeof(unsigned)));
  check(cudaMemsetAsync(finished_blocks_, 0, sizeof(unsigned), stream_));
  check(cudaMallocHost(&pinned_, pinned_bytes));
}

CudaDevice::~CudaDevice() {
  cudaStreamSynchronize(stream_);
  cudaFreeHost(pinned_);
  cudaFree(finished_blocks_);
  cudaFree(block_totals_);
  cudaMemPoolDestroy(pool_);
  cudaStreamDestroy(stream_);
}

void* CudaDevice::do_allocate(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // Clears it, so that a leaner attempt may follow.
    return nullptr;
  }
  check(status);
  return memory;
}

void CudaDevice::do_release(void* memory, std::size_t /*bytes*/) { cudaFreeAsync(memory, stream_); }

void CudaDevice::do_copy(void* to, const void* from, std::size_t bytes, Direction direction) {
  if (direction == Direction::to_host && bytes <= pinned_bytes) {
    check(cudaMemcpyAsync(pinned_, from, bytes, cudaMemcpyDeviceToHost, stream_));
    do_wait();
    std::memcpy(to, pinned_, bytes);
    return;
  }
  const cudaMemcpyKind kind = direction == Direction::to_device ? cudaMemcpyHostToDevice
                              : direction == Direction::to_host ? cudaMemcpyDeviceToHost
                                                                : cudaMemcpyDeviceToDevice;
  check(cudaMemcpyAsync(to, from, bytes, kind, stream_));
}

void CudaDevice::do_wait() { check(cudaStreamSynchronize(stream_)); }

std::vector<DeviceInfo> list_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    cudaGetLastError();
    return {{"gpu", std::string("no usable GPU or driver: ") + cudaGetErrorString(status), 0}};
  }
  std::vector<DeviceInfo> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal));
    gpus.push_back({"gpu:" + std::to_string(ordinal), properties.name,
                    static_cast<std::int64_t>(properties.totalGlobalMem)});
  }
  return gpus;
}

std::unique_ptr<Device> make_device(int ordinal) { return std::make_unique<CudaDevice>(ordinal); }

}  // namespace yoke::cuda
