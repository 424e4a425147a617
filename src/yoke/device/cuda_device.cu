#include <bit>
#include <cstring>
#include <limits>
#include <map>
#include <string>
#include <string_view>

#include "yoke/core/error.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/device/cuda_device.cuh"

namespace yoke::cuda {
namespace {

// Small reads go through pinned memory, which spares them the driver's own staging.
constexpr std::size_t pinned_bytes = 4096;

/// Pinning takes a millisecond, so blocks are kept for reuse.
class PinnedMemory final : public Device {
 public:
  PinnedMemory() : Device(DeviceKind::cpu, "pinned host memory") {}
  ~PinnedMemory() override {
    for (const auto& [size, block] : unused_) cudaFreeHost(block);
  }

 private:
  static std::size_t size_class(std::size_t bytes) {
    return std::bit_ceil(std::max<std::size_t>(bytes, 1 << 16));
  }
  void* do_allocate(std::size_t bytes) override {
    if (auto kept = unused_.extract(size_class(bytes))) return kept.mapped();
    void* block = nullptr;
    check(cudaHostAlloc(&block, size_class(bytes), cudaHostAllocPortable));
    return block;
  }
  void do_release(void* block, std::size_t bytes) override {
    unused_.emplace(size_class(bytes), block);
  }
  void do_copy(void* to, const void* from, std::size_t bytes, Direction /*direction*/) override {
    std::memcpy(to, from, bytes);
  }
  void do_wait() override {}

  std::multimap<std::size_t, void*> unused_;
};

}  // namespace

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw ResourceError(std::string("the GPU failed: ") + cudaGetErrorString(status));
  }
}

CudaDevice::CudaDevice(int ordinal)
    : Device(DeviceKind::cuda, "gpu:" + std::to_string(ordinal)),
      ordinal_(ordinal),
      staging_(std::make_unique<PinnedMemory>()) {
  check(cudaSetDevice(ordinal));
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, ordinal));
  model_ = gpu.name;
  multiprocessors_ = gpu.multiProcessorCount;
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
  select();
  cudaStreamSynchronize(stream_);
  cudaFreeHost(pinned_);
  cudaFree(finished_blocks_);
  cudaFree(block_totals_);
  cudaMemPoolDestroy(pool_);
  cudaStreamDestroy(stream_);
}

std::int64_t CudaDevice::unused_bytes() const {
  select();
  std::size_t unused = 0;
  std::size_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  check(cudaMemGetInfo(&unused, &total));
  check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &reserved));
  check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrUsedMemCurrent, &used));
  return static_cast<std::int64_t>(unused + reserved - used);
}

void* CudaDevice::do_allocate(std::size_t bytes) {
  select();
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // Clears it, so that a leaner attempt may follow.
    return nullptr;
  }
  check(status);
  return memory;
}

void CudaDevice::do_release(void* memory, std::size_t /*bytes*/) {
  select();
  cudaFreeAsync(memory, stream_);
}

void CudaDevice::do_copy(void* to, const void* from, std::size_t bytes, Direction direction) {
  select();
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
                    static_cast<std::int64_t>(properties.totalGlobalMem),
                    static_cast<std::uint32_t>(std::hash<std::string_view>()(
                        {properties.uuid.bytes, sizeof properties.uuid.bytes}))});
  }
  return gpus;
}

std::unique_ptr<Device> make_device(int ordinal) { return std::make_unique<CudaDevice>(ordinal); }

}  // namespace yoke::cuda
