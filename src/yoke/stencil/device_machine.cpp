#include "yoke/stencil/device_machine.hpp"

#include <cstring>

#include "yoke/device/buffer.hpp"
#include "yoke/device/cuda_module.hpp"
#include "yoke/stencil/compilers.hpp"
#include "yoke/stencil/sources.hpp"

namespace yoke::stencil {
namespace {

class DeviceMachine : public Machine {
 public:
  explicit DeviceMachine(Device& device) : device_(device) {}

  Field allocate(std::size_t bytes) override {
    addresses_.push_back(buffers_.emplace_back(device_, bytes).data());
    clear(buffers_.back().data(), bytes);
    return {static_cast<int>(buffers_.size()) - 1, 0};
  }

  void write(Field to, const void* from, std::size_t bytes) override {
    device_.copy_to_device(address_of(to, addresses()), from, bytes);
  }

  void read(void* to, Field from, std::size_t bytes) override {
    device_.copy_to_host(to, address_of(from, addresses()), bytes);
  }

 protected:
  virtual void clear(char* memory, std::size_t bytes) = 0;
  [[nodiscard]] void* const* addresses() const { return addresses_.data(); }

  Device& device_;
  std::vector<void*> addresses_;

 private:
  std::vector<Buffer<char>> buffers_;
};

class HostMachine final : public DeviceMachine {
 public:
  HostMachine(Device& device, RunSteps run_steps) : DeviceMachine(device), run_steps_(run_steps) {}

  void run(const std::vector<Step>& steps) override {
    HostDevice& host = as_host(device_);
    host.run([steps, addresses = addresses_, run_steps = run_steps_, threads = host.threads()] {
      run_steps(steps.data(), static_cast<int>(steps.size()), addresses.data(), threads);
    });
  }

 private:
  void clear(char* memory, std::size_t bytes) override {
    constexpr std::size_t page = 4096;
    const auto clear_pages = [=](Index begin, Index end, double* /*totals*/) {
      std::memset(memory + begin * page, 0, std::min(end * page, bytes) - begin * page);
    };
    as_host(device_).run_items(static_cast<Index>((bytes + page - 1) / page), page / 8, clear_pages,
                               {});
  }

  RunSteps run_steps_;
};

#ifdef YOKE_WITH_CUDA
struct GpuKernels {
  GpuKernels(Device& device, const Design& design)
      : module(device,
               compile_for_gpu(kernel_source(design, Target::cuda), cuda::capability_of(device))),
        lanes(design.plan.colouring.count) {
    for (const std::string& name : kernel_names(design)) {
      functions.push_back(name.empty() ? nullptr : module.function(name));
    }
  }

  cuda::Module module;
  int lanes;
  std::vector<void*> functions;
};

class GpuMachine final : public DeviceMachine {
 public:
  GpuMachine(Device& device, std::shared_ptr<const GpuKernels> kernels)
      : DeviceMachine(device), kernels_(std::move(kernels)) {}

  void run(const std::vector<Step>& steps) override {
    for (const Step& step : steps) {
      const Blocks blocks = blocks_of(step, kernels_->lanes);
      KernelArguments arguments(step, addresses());
      kernels_->module.launch(kernels_->functions[static_cast<int>(step.kernel)],
                              std::to_array(blocks.groups), std::to_array(blocks.threads),
                              arguments.addresses());
    }
  }

 private:
  void clear(char* memory, std::size_t bytes) override { cuda::clear(device_, memory, bytes); }

  std::shared_ptr<const GpuKernels> kernels_;
};
#endif

}  // namespace

MakeMachine compile_for(Device& device, const Design& design) {
#ifdef YOKE_WITH_CUDA
  if (device.kind() == DeviceKind::cuda) {
    return [&device, kernels = std::make_shared<const GpuKernels>(device, design)] {
      return std::make_unique<GpuMachine>(device, kernels);
    };
  }
#endif
  return [&device, run_steps = compile_for_cpu(kernel_source(design, Target::openmp))] {
    return std::make_unique<HostMachine>(device, run_steps);
  };
}

}  // namespace yoke::stencil
