#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "yoke/core/error.hpp"
#include "yoke/core/host_memory.hpp"
#include "yoke/device/device.hpp"

namespace yoke {
namespace {

// Each wait changes the protection of all pages in use, which is far quicker if they are huge.
constexpr std::size_t huge_page = 2 << 20;

/// Behaves as a GPU does, to catch what only a GPU would: its memory traps outside queued work and
/// starts as NaN, work runs only at a wait, and a kernel's items run in a scrambled order.
class DebugDevice final : public HostDevice {
 public:
  explicit DebugDevice(std::string name)
      : HostDevice(DeviceKind::debug, std::move(name)),
        capacity_(std::min(machine_memory_bytes(), process_memory_bytes() / 4) / huge_page *
                  huge_page),
        arena_(static_cast<char*>(mmap(nullptr, capacity_, PROT_NONE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (arena_ == MAP_FAILED) throw ResourceError("no address space for the debug device");
#ifdef MADV_HUGEPAGE
    madvise(arena_, capacity_, MADV_HUGEPAGE);
#endif
  }
  ~DebugDevice() override { munmap(arena_, capacity_); }

  [[nodiscard]] int threads() const override { return 1; }

  Device& staging() override { return *staging_; }

  void follow(Device& peer) override { static_cast<DebugDevice&>(peer).do_wait(); }

  void copy_from_peer(Device& peer, void* to, const void* from, std::size_t bytes) override {
    run([=, &peer] {
      static_cast<DebugDevice&>(peer).with_access([&] { std::memcpy(to, from, bytes); });
    });
  }

  void run(std::function<void()> task) override { queue_.push_back(std::move(task)); }

  void run_items(Index items, int /*weight*/, RangeWork work, Reduction reduction) override {
    run([items, work = std::move(work), reduction, skip = skip_flag()] {
      if (skip != nullptr && *skip != 0) return;
      std::vector<double> totals(reduction.count);
      std::fill_n(reduction.result, reduction.count, 0.0);
      // A stride that shares no factor with the count visits every item once.
      auto stride = static_cast<GlobalIndex>(0.618 * items) + 1;
      while (items > 0 && std::gcd(stride, GlobalIndex{items}) != 1) ++stride;
      for (GlobalIndex done = 0, item = items / 2; done < items; ++done) {
        work(item, item + 1, totals.data());
        add_totals(reduction, totals.data());
        item = (item + stride) % items;
      }
    });
  }

 private:
  static std::size_t size_class(std::size_t bytes) {
    return std::bit_ceil(std::max<std::size_t>(bytes, 64));
  }

  void* do_allocate(std::size_t bytes) override {
    auto& unused = unused_[size_class(bytes)];
    if (unused.empty()) {
      if (size_class(bytes) > capacity_ - used_) return nullptr;
      unused.push_back(arena_ + used_);
      used_ += size_class(bytes);
    }
    void* memory = unused.back();
    unused.pop_back();
    run([memory, bytes] { std::memset(memory, 0xff, bytes); });
    return memory;
  }

  void do_release(void* memory, std::size_t bytes) override {
    unused_[size_class(bytes)].push_back(memory);
  }

  void do_copy(void* to, const void* from, std::size_t bytes, Direction direction) override {
    if (direction != Direction::to_device) return run([=] { std::memcpy(to, from, bytes); });
    const auto* first = static_cast<const char*>(from);
    run([to, staged = std::vector<char>(first, first + bytes)] {
      std::memcpy(to, staged.data(), staged.size());
    });
  }

  void do_wait() override {
    const auto queue = std::exchange(queue_, {});
    if (queue.empty()) return;
    with_access([&] {
      for (const auto& task : queue) task();
    });
  }

  void with_access(const std::function<void()>& work) {
    const std::size_t bytes = (used_ + huge_page - 1) / huge_page * huge_page;
    if (mprotect(arena_, bytes, PROT_READ | PROT_WRITE) != 0) {
      throw ResourceError("out of memory on the debug device");
    }
    work();
    mprotect(arena_, bytes, PROT_NONE);
  }

  std::unique_ptr<Device> staging_ = make_cpu_device(1);
  std::size_t capacity_;
  char* arena_;
  std::size_t used_ = 0;
  std::map<std::size_t, std::vector<void*>> unused_;
  std::vector<std::function<void()>> queue_;
};

}  // namespace

std::unique_ptr<Device> make_debug_device(std::string name) {
  return std::make_unique<DebugDevice>(std::move(name));
}

}  // namespace yoke
