#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

namespace yoke::stencil {

/// Arrays for a CPU's kernels. Huge pages make them much faster to touch first, and to sweep.
class HostMemory {
 public:
  static constexpr std::size_t huge_page = 2 << 20;

  /// With no defined content.
  char* allocate(std::size_t bytes) {
    const std::size_t unit = bytes > huge_page ? huge_page : 4096;
    // Arrays that are read side by side must not start on the same sets of a cache.
    const std::size_t stagger = blocks_.size() % 16 * (33 * 4096 + 256) % unit;
    const std::size_t room = (stagger + bytes + unit) / unit * unit;
    void* const block = blocks_.emplace_back(std::aligned_alloc(unit, room), std::free).get();
    if (block == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (unit == huge_page) madvise(block, room, MADV_HUGEPAGE);
#endif
    return static_cast<char*>(block) + stagger;
  }

 private:
  std::vector<std::unique_ptr<void, void (*)(void*)>> blocks_;
};

}  // namespace yoke::stencil
