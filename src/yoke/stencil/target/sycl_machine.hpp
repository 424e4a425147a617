#pragma once

#include <sycl/sycl.hpp>

#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>

#include "yoke/stencil/runtime/machine.hpp"
#include "yoke/stencil/target/host_memory.hpp"

namespace yoke::stencil {

using Bytes = sycl::buffer<char>;

/// What a command group needs to know beside its step.
struct Context {
  std::vector<Bytes> buffers;
  bool is_cpu = false;
};

void launch(const Step& step, Context& context, sycl::handler& handler);

/// SYCL's default device. Each field of each large level is a buffer, and the runtime orders the
/// kernels by their accessors.
class TargetMachine final : public Machine {
 public:
  int small_level = small_level_on_gpu;

  TargetMachine() {
    const sycl::device device = queue_.get_device();
    if (!device.has(sycl::aspect::fp64)) throw std::runtime_error(name() + " has no doubles");
    // STENCIL_AS_GPU tries on a CPU what a GPU would run.
    context_.is_cpu = device.is_cpu() && std::getenv("STENCIL_AS_GPU") == nullptr;
    if (context_.is_cpu) small_level = small_level_on_sycl_cpu;
  }

  [[nodiscard]] std::string name() const {
    return queue_.get_device().get_info<sycl::info::device::name>();
  }
  [[nodiscard]] bool is_gpu() const { return !queue_.get_device().is_cpu(); }

  Field allocate(std::size_t bytes) override {
    const sycl::range<1> size((bytes + 128) / 128 * 128);
    if (context_.is_cpu) {
      const sycl::property_list in_place{sycl::property::buffer::use_host_ptr()};
      context_.buffers.emplace_back(memory_.allocate(size[0]), size, in_place)
          .set_write_back(false);
    } else {
      context_.buffers.emplace_back(size);
    }
    auto words = context_.buffers.back().reinterpret<double>(size / sizeof(double));
    queue_.submit([&](sycl::handler& handler) {
      const sycl::accessor all(words, handler, sycl::write_only, sycl::no_init);
      handler.parallel_for(words.get_range(), [=](sycl::id<1> n) { all[n] = 0; });
    });
    return {static_cast<int>(context_.buffers.size()) - 1, 0};
  }

  void write(Field to, const void* from, std::size_t bytes) override {
    transfer([&](sycl::handler& handler) {
      handler.copy(static_cast<const char*>(from), part(to, bytes, handler, sycl::write_only));
    });
  }

  void read(void* to, Field from, std::size_t bytes) override {
    transfer([&](sycl::handler& handler) {
      handler.copy(part(from, bytes, handler, sycl::read_only), static_cast<char*>(to));
    });
  }

  void run(const std::vector<Step>& steps) override {
    for (const Step& step : steps) {
      queue_.submit([&](sycl::handler& handler) { launch(step, context_, handler); });
    }
  }

 private:
  template <sycl::access_mode Mode>
  sycl::accessor<char, 1, Mode> part(Field field, std::size_t bytes, sycl::handler& handler,
                                     sycl::mode_tag_t<Mode> mode) {
    return {context_.buffers[field.buffer], handler, sycl::range<1>(bytes),
            sycl::id<1>(field.offset), mode};
  }

  template <class Copy>
  void transfer(const Copy& copy) {
    queue_.submit(copy);
    queue_.wait_and_throw();
  }

  sycl::queue queue_{[](const sycl::exception_list& errors) {
    for (const std::exception_ptr& error : errors) std::rethrow_exception(error);
  }};
  HostMemory memory_;
  Context context_;
};

}  // namespace yoke::stencil
