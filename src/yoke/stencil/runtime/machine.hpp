#pragma once

#include <cstddef>
#include <vector>

#include "yoke/stencil/runtime/step.hpp"

namespace yoke::stencil {

// Levels of up to so many unknowns are done in one kernel, by one thread or one group of threads.
inline constexpr int small_level_on_cpu = 5000;
inline constexpr int small_level_on_gpu = 5000;
inline constexpr int small_level_on_sycl_cpu = 40000;

inline constexpr int most_groups = 8192;  // Of a GPU.

/// A CPU may have a group for each colour of each plane, or for each piece of that.
inline int room_for_sums(const Grid& grid) {
  return 1 + most_groups + grid.size / 64 + grid.size / grid.plane;
}

/// How a GPU's threads cover a step: along a row, across colours and rows, and through planes.
struct Blocks {
  int groups[3];
  int threads[2];
};

inline Blocks blocks_of(const Step& step, int colours) {
  if (step.kernel >= Kernel::small_levels) return {{1, 1, 1}, {team_threads, 1}};
  const auto groups_for = [](int items, int each, int most) {
    const int groups = (items + each - 1) / each;
    return groups < most ? groups : most;
  };
  const int length = step.box.last[0] / colours + 1;
  const int lines = step.box.count(1) * (step.colour == all_colours ? colours : 1);
  const int width = lines < 8 ? block_threads : 32;
  const int height = block_threads / width;
  // On a large level a thread walks through planes, whose values it then finds in its cache.
  const int depth = step.box.size() > 1 << 22 ? 4 : 1;
  const int most = reduces(step.kernel) ? most_groups : 1 << 30;
  const int along = groups_for(length, width, most);
  const int across = groups_for(lines, height, most / along < 65535 ? most / along : 65535);
  const int left = most / along / across;
  return {{along, across, groups_for(step.box.count(2), depth, left < 65535 ? left : 65535)},
          {width, height}};
}

inline void* address_of(Field field, void* const* buffers) {
  return static_cast<char*>(buffers[field.buffer]) + field.offset;
}

/// A step and then its fields, as CUDA's launches take them.
class KernelArguments {
 public:
  KernelArguments(const Step& step, void* const* buffers) : step_(step) {
    for (int n = 0; n < step.field_count; ++n) fields_[n] = address_of(step.fields[n], buffers);
  }

  void** addresses() {
    addresses_[0] = &step_;
    for (int n = 0; n < most_fields; ++n) addresses_[1 + n] = &fields_[n];
    return addresses_;
  }

 private:
  Step step_;
  void* fields_[most_fields] = {};
  void* addresses_[1 + most_fields] = {};
};

/// A device with the kernels of one stencil. Work runs in order, but perhaps only at a `read`.
class Machine {
 public:
  Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  /// A buffer of zeros, which lives as long as the machine.
  virtual Field allocate(std::size_t bytes) = 0;
  virtual void write(Field to, const void* from, std::size_t bytes) = 0;
  virtual void read(void* to, Field from, std::size_t bytes) = 0;
  virtual void run(const std::vector<Step>& steps) = 0;
};

}  // namespace yoke::stencil
