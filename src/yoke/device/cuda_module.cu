#include "yoke/device/cuda_module.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include "yoke/device/catalog.hpp"
#include "yoke/device/cuda_device.cuh"
#include "yoke/device/cuda_errors.cuh"

namespace yoke::cuda {
namespace {

/// The runtime loads binaries only from CUDA 12.8 on. Linking the driver would keep the program
/// from starting without one, so its functions are looked up.
struct Driver {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);

  template <class Function>
  Function* find(const char* name) const {
    void* const function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr) throw ResourceError(std::string("the CUDA driver lacks ") + name);
    return reinterpret_cast<Function*>(function);
  }

  decltype(cuGetErrorString)* describe = find<decltype(cuGetErrorString)>("cuGetErrorString");
  decltype(cuModuleLoadData)* load = find<decltype(cuModuleLoadData)>("cuModuleLoadData");
  decltype(cuModuleUnload)* unload = find<decltype(cuModuleUnload)>("cuModuleUnload");
  decltype(cuModuleGetFunction)* function =
      find<decltype(cuModuleGetFunction)>("cuModuleGetFunction");
  decltype(cuLaunchKernel)* launch = find<decltype(cuLaunchKernel)>("cuLaunchKernel");
};

const Driver& driver() {
  static const Driver functions{};
  return functions;
}

void check_driver(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  const char* text = nullptr;
  driver().describe(status, &text);
  throw GpuError(text != nullptr ? text : "unknown error");
}

}  // namespace

int capability_of(Device& device) {
  as_cuda(device);
  int ordinal = 0;
  int major = 0;
  int minor = 0;
  check(cudaGetDevice(&ordinal));
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal));
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal));
  return 10 * major + minor;
}

void clear(Device& device, void* memory, std::size_t bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, as_cuda(device).stream()));
}

Module::Module(Device& device, const std::string& binary) : device_(device) {
  // A call of the runtime makes the GPU's primary context current, which the driver then uses.
  as_cuda(device).wait();
  CUmodule module = nullptr;
  check_driver(driver().load(&module, binary.data()));
  module_ = module;
}

Module::~Module() {
  succeeded(cudaStreamSynchronize(as_cuda(device_).stream()));
  driver().unload(static_cast<CUmodule>(module_));
}

void* Module::function(const std::string& name) const {
  CUfunction function = nullptr;
  check_driver(driver().function(&function, static_cast<CUmodule>(module_), name.c_str()));
  return function;
}

void Module::launch(void* function, std::array<int, 3> groups, std::array<int, 2> threads,
                    void** arguments) const {
  ++device_.counters().launches;
  check_driver(driver().launch(static_cast<CUfunction>(function), groups[0], groups[1], groups[2],
                               threads[0], threads[1], 1, 0, as_cuda(device_).stream(), arguments,
                               nullptr));
}

}  // namespace yoke::cuda
