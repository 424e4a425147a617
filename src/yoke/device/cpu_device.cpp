#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "yoke/core/host_memory.hpp"
#include "yoke/device/arena.hpp"
#include "yoke/device/device.hpp"
#include "yoke/device/kernel.hpp"

namespace yoke {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t least_arena_bytes = Arena::granule / 2;
constexpr std::size_t copy_chunk = std::size_t{1} << 20;
// Reductions add chunks in order, so their bits do not depend on the number of threads.
constexpr Index chunk_weight = 2048;

class CpuDevice final : public HostDevice {
 public:
  explicit CpuDevice(int threads) : HostDevice(DeviceKind::cpu, "cpu"), threads_(threads) {}

  [[nodiscard]] int threads() const override { return threads_; }
  void limit_threads(int most) override { threads_ = std::min(threads_, most); }

  void run(std::function<void()> task) override { task(); }

  void run_items(Index items, int weight, RangeWork work, Reduction reduction) override {
    if (skip_flag() != nullptr && *skip_flag() != 0) return;
    const GlobalIndex chunk = std::max(1, chunk_weight / weight);
    const GlobalIndex chunks = divide_up<GlobalIndex>(items, chunk);
    totals_.resize(chunks * reduction.count);
    share_out(chunks, [&](GlobalIndex c) {
      work(c * chunk, std::min<GlobalIndex>(items, (c + 1) * chunk),
           totals_.data() + c * reduction.count);
    });
    if (reduction.count == 0) return;
    std::fill_n(reduction.result, reduction.count, 0.0);
    for (GlobalIndex c = 0; c < chunks; ++c) add_totals(reduction, &totals_[c * reduction.count]);
  }

 private:
  struct alignas(2 * cache_line) Share {
    std::atomic<GlobalIndex> next;
    GlobalIndex end;
  };

  /// Each thread has its own range, which may still be in its cache. Then it helps with its
  /// neighbour's, since rows differ in cost and cores in speed.
  template <class Work>
  void share_out(GlobalIndex chunks, const Work& work) {
    // Even a team of one thread costs a system call.
    if (chunks <= 2 || threads_ == 1) {
      for (GlobalIndex c = 0; c < chunks; ++c) work(c);
      return;
    }
    for (int t = 0; t < threads_; ++t) {
      shares_[t].next.store(chunks * t / threads_, std::memory_order_relaxed);
      shares_[t].end = chunks * (t + 1) / threads_;
    }
#pragma omp parallel for schedule(static) num_threads(threads_)
    for (int t = 0; t < threads_; ++t) {
      for (Share* share : {&shares_[t], &shares_[(t + 1) % threads_]}) {
        for (GlobalIndex c = share->next++; c < share->end; c = share->next++) work(c);
      }
    }
  }

  void* do_allocate(std::size_t bytes) override {
    if (bytes >= least_arena_bytes) return arena_.take(bytes);
    if (!has_room_for(bytes)) return nullptr;
    return std::aligned_alloc(cache_line, divide_up(bytes, cache_line) * cache_line);
  }

  void do_release(void* memory, std::size_t bytes) override {
    bytes >= least_arena_bytes ? arena_.give_back(memory, bytes) : std::free(memory);
  }

  void do_copy(void* to, const void* from, std::size_t bytes, Direction /*direction*/) override {
    if (bytes <= copy_chunk)
      return void(std::copy_n(static_cast<const char*>(from), bytes, static_cast<char*>(to)));
#pragma omp parallel for schedule(static) num_threads(threads_)
    for (std::size_t start = 0; start < bytes; start += copy_chunk) {
      std::memcpy(static_cast<char*>(to) + start, static_cast<const char*>(from) + start,
                  std::min(copy_chunk, bytes - start));
    }
  }

  void do_wait() override {}

  int threads_;
  std::vector<Share> shares_ = std::vector<Share>(threads_);
  Arena arena_;
  std::vector<double> totals_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(int threads) {
  return std::make_unique<CpuDevice>(threads);
}

}  // namespace yoke
