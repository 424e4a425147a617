#pragma once

#include <omp.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "yoke/stencil/runtime/machine.hpp"
#include "yoke/stencil/target/host_memory.hpp"

extern "C" void run_stencil_steps(const yoke::stencil::Step* steps, int count, void* const* buffers,
                                  int threads);

namespace yoke::stencil {

/// The threads that OMP_NUM_THREADS asks for.
class TargetMachine final : public Machine {
 public:
  static constexpr int small_level = small_level_on_cpu;

  [[nodiscard]] std::string name() const { return "cpu"; }
  [[nodiscard]] bool is_gpu() const { return false; }

  Field allocate(std::size_t bytes) override {
    char* const memory = memory_.allocate(bytes);
    buffers_.push_back(memory);
    // The thread that touches a page first has it in its own part of the memory.
    in_pieces(bytes,
              [&](std::size_t at, std::size_t count) { std::memset(memory + at, 0, count); });
    return {static_cast<int>(buffers_.size()) - 1, 0};
  }

  void write(Field to, const void* from, std::size_t bytes) override {
    copy(address_of(to, buffers_.data()), from, bytes);
  }

  void read(void* to, Field from, std::size_t bytes) override {
    copy(to, address_of(from, buffers_.data()), bytes);
  }

  void run(const std::vector<Step>& steps) override {
    run_stencil_steps(steps.data(), static_cast<int>(steps.size()), buffers_.data(),
                      omp_get_max_threads());
  }

 private:
  static constexpr std::size_t huge_page = HostMemory::huge_page;

  template <class Work>
  static void in_pieces(std::size_t bytes, const Work& work) {
#pragma omp parallel for schedule(static) if (bytes > huge_page)
    for (std::size_t at = 0; at < bytes; at += huge_page) work(at, std::min(huge_page, bytes - at));
  }

  static void copy(void* to, const void* from, std::size_t bytes) {
    in_pieces(bytes, [&](std::size_t at, std::size_t count) {
      std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, count);
    });
  }

  HostMemory memory_;
  std::vector<void*> buffers_;
};

}  // namespace yoke::stencil
