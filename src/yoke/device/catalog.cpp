#include "yoke/device/catalog.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "yoke/core/host_memory.hpp"
#include "yoke/device/launch.hpp"
#include "yoke/device/threads.hpp"

namespace yoke {
namespace {

const std::vector<DeviceInfo>& gpus() {
#ifdef YOKE_WITH_CUDA
  static const std::vector<DeviceInfo> found = cuda::list_gpus();
  static const pid_t finder = getpid();
  static const std::vector<DeviceInfo> after_fork{
      {"gpu", "this process was forked from one that had started CUDA", 0}};
  if (found[0].memory_bytes > 0 && getpid() != finder) return after_fork;
#else
  static const std::vector<DeviceInfo> found{{"gpu", "this build has no CUDA", 0, 0, true}};
#endif
  return found;
}

std::unique_ptr<Device> open_gpu(const std::string& name, [[maybe_unused]] int host_threads) {
  const std::vector<DeviceInfo>& found = gpus();
  if (found[0].memory_bytes == 0) {
    throw ResourceError(fmt::format("cannot use {}: {}", name, found[0].description));
  }
#ifdef YOKE_WITH_CUDA
  for (std::size_t ordinal = 0; ordinal < found.size(); ++ordinal) {
    if (name != "gpu" && name != found[ordinal].name) continue;
    try {
      return cuda::make_device(ordinal, host_threads);
    } catch (const GpuError& error) {
      throw ResourceError(fmt::format("cannot use {}: {}", found[ordinal].name, error.what()));
    }
  }
#endif
  throw ResourceError(fmt::format("cannot use {}: the last GPU is {}", name, found.back().name));
}

/// Whether `name` is `kind`, alone or with a number.
bool names(const std::string& kind, const std::string& name) {
  const std::size_t digits = kind.size() + 1;
  return name == kind || (name.starts_with(kind + ":") && name.size() > digits &&
                          name.find_first_not_of("0123456789", digits) == std::string::npos);
}

bool is_device_name(const std::string& name) {
  return name == "cpu" || names("gpu", name) || names("debug", name);
}

}  // namespace

std::vector<std::string> split_device_names(const std::string& list) {
  std::vector<std::string> names;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t end = std::min(list.find('+', start), list.size());
    const std::string name = list.substr(start, end - start);
    if (!is_device_name(name)) {
      throw InputError(fmt::format(
          "unknown device '{}': use auto, cpu, gpu, gpu:N or debug, or several joined by +", name));
    }
    if (std::find(names.begin(), names.end(), name) != names.end()) {
      throw InputError(fmt::format("the devices '{}' name {} twice", list, name));
    }
    names.push_back(name);
    start = end + 1;
  }
  return names;
}

std::vector<DeviceInfo> usable_gpus() {
  std::vector<DeviceInfo> found = gpus();
  if (found[0].memory_bytes == 0) found.clear();
  return found;
}

std::string driver_obstacle() {
  const DeviceInfo& first = gpus()[0];
  return first.memory_bytes > 0 || first.is_absent ? "" : first.description;
}

std::string gpu_warning(const std::string& obstacle) {
  return "the CPU was used in place of a GPU: " + obstacle;
}

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices = gpus();
  devices.insert(devices.begin(),
                 {"cpu", fmt::format("{} threads", usable_threads()), host_memory_bytes()});
  devices.push_back({"debug", "checks GPU logic on the CPU, slowly", host_memory_bytes()});
  return devices;
}

std::unique_ptr<Device> open_device(const std::string& name, std::optional<int> threads) {
  const int host_threads = threads ? *threads : usable_threads();
  if (name == "cpu") return make_cpu_device(host_threads);
  if (names("debug", name)) return make_debug_device(name);
  if (names("gpu", name)) return open_gpu(name, host_threads);
  throw InputError(fmt::format("unknown device '{}'", name));
}

std::string gpu_holding(const void* address) {
  if (!has_gpu()) {
    throw ResourceError(fmt::format("cannot read GPU memory: {}", gpus()[0].description));
  }
  if constexpr (with_cuda) {
    if (const auto ordinal = cuda::ordinal_holding(address)) return gpus()[*ordinal].name;
  }
  throw InputError("an array that is said to be on a device is not in a GPU's memory");
}

std::string callers_gpu() {
  if constexpr (with_cuda) {
    if (has_gpu()) return gpus()[cuda::callers_ordinal()].name;
  }
  return "gpu";
}

void release_idle_memory() {
  if constexpr (with_cuda) cuda::release_idle_memory();
}

void restore_current_gpu() {
  if constexpr (with_cuda) cuda::restore_current_gpu();
}

}  // namespace yoke
