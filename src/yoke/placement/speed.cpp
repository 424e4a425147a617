#include "yoke/placement/speed.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "yoke/core/cache_folder.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/parts/vector_algebra.hpp"

namespace yoke {
namespace {

namespace fs = std::filesystem;

/// The shortest of a few runs, each of `count` calls, for one call.
template <class Work>
double seconds_of(const Layout& layout, int count, const Work& work) {
  double best = HUGE_VAL;
  for (int run = 0; run < 3; ++run) {
    Stopwatch watch(layout);
    for (int k = 0; k < count; ++k) work();
    best = std::min(best, watch.lap(layout) / count);
  }
  return std::max(best, 1e-9);
}

Speed measure(Device& device) {
  const auto layout_of = [&](Index rows) {
    return std::make_shared<const Layout>(std::vector{&device}, std::vector{rows});
  };
  // Larger than the caches of most machines.
  const LayoutPtr large = layout_of(1 << 23);
  const double large_bytes = sizeof(double) * large->total();
  Vector<double> from(large);
  Vector<double> to(large);
  fill(from, 1);
  Vector<double> small(layout_of(1 << 13));
  const Buffer<double> landing(device.staging(), 1 << 18);
  const std::size_t link_bytes = landing.size() * sizeof(double);

  Speed speed;
  speed.bytes_per_second = 2 * large_bytes / seconds_of(*large, 2, [&] { combine(to, {from}); });
  speed.launch_seconds = seconds_of(*large, 50, [&] { fill(small, 0); });
  speed.wait_seconds = seconds_of(*large, 20, [&] { read_value(device, from[0]); });
  speed.link_bytes_per_second = link_bytes / seconds_of(*large, 1, [&] {
                                  device.copy_to_host(landing.data(), from[0], link_bytes);
                                });
  return speed;
}

/// Machines of a cluster share a home folder, so the machine is part of the name.
std::string machine_and_device(const Device& device, int threads) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{:016x}", std::hash<std::string>()(
                                    fmt::format("{} {} {}", host.data(), device.model(), threads)));
}

bool read(const fs::path& path, Speed& speed) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return false;
  std::ifstream file(path);
  std::string end;
  file >> speed.bytes_per_second >> speed.link_bytes_per_second >> speed.launch_seconds >>
      speed.wait_seconds >> end;
  const auto is_rate = [](double value) { return value > 1e6 && value < 1e16; };
  const auto is_delay = [](double value) { return value > 0 && value < 1; };
  return end == "end" && is_rate(speed.bytes_per_second) && is_rate(speed.link_bytes_per_second) &&
         is_delay(speed.launch_seconds) && is_delay(speed.wait_seconds);
}

/// Through a file of this process's own, so that others see the whole of it or nothing.
void write(const fs::path& path, const Speed& speed) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  const fs::path draft = fmt::format("{}.{}", path.string(), getpid());
  std::ofstream(draft) << fmt::format("{} {} {} {} end\n", speed.bytes_per_second,
                                      speed.link_bytes_per_second, speed.launch_seconds,
                                      speed.wait_seconds);
  fs::rename(draft, path, error);
  fs::remove(draft, error);
}

}  // namespace

Speed speed_of(Device& device) {
  const bool is_cpu = device.kind() == DeviceKind::cpu;
  const int threads = is_cpu ? as_host(device).threads() : 1;
  const fs::path folder = cache_folder();
  const fs::path path = folder / ("speed-" + machine_and_device(device, threads));
  Speed speed;
  if (folder.empty() || !read(path, speed)) {
    // The measurement's memory is no part of any solve.
    const std::int64_t peak = device.counters().peak_bytes;
    speed = measure(device);
    device.counters().peak_bytes = peak;
    if (!folder.empty()) write(path, speed);
  }
  speed.threads = threads;
  speed.is_cpu = is_cpu;
  return speed;
}

}  // namespace yoke
