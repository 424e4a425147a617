#include "yoke/core/control_groups.hpp"

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace yoke {
namespace {

namespace fs = std::filesystem;

// Version 1 writes "no limit" as a number near 2^63.
constexpr std::int64_t largest_limit = std::int64_t{1} << 60;

/// Nothing for "max" and for -1, which both mean no limit.
std::optional<std::int64_t> read_number(std::istream& text) {
  std::int64_t number = 0;
  return text >> number && number >= 0 ? std::optional(number) : std::nullopt;
}

std::optional<std::int64_t> number_in(const fs::path& path) {
  std::ifstream file(path);
  return read_number(file);
}

bool lists(const std::string& commas, const std::string& word) {
  return ("," + commas + ",").find("," + word + ",") != std::string::npos;
}

/// The process's group for a controller of version 1, or for "" that of version 2.
std::optional<fs::path> group_of(const fs::path& process, const std::string& controller) {
  std::ifstream lines(process / "cgroup");
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    if (lists(controllers, controller)) return group;
  }
  return std::nullopt;
}

/// `mountinfo` writes a space or a backslash as a backslash and three octal digits.
fs::path unescaped(std::string path) {
  for (std::size_t at = path.find('\\'); at < path.size(); at = path.find('\\', at + 1)) {
    path.replace(at, 4, 1, static_cast<char>(std::stoi(path.substr(at + 1, 3), nullptr, 8)));
  }
  return path;
}

struct Mount {
  fs::path group;  // The one that `folder` shows. In a container, it is the container's.
  fs::path folder;
  std::string type;
  std::string options;
};

Mount mount_in(const std::string& line) {
  std::istringstream words(line);
  std::string skipped;
  std::string group;
  std::string folder;
  words >> skipped >> skipped >> skipped >> group >> folder;
  while (words >> skipped && skipped != "-") {
  }
  Mount mount{unescaped(group), unescaped(folder), {}, {}};
  words >> mount.type >> skipped >> mount.options;
  return mount;
}

/// What the kernel cannot drop to make room.
std::int64_t held_bytes(const fs::path& folder, bool is_version_2) {
  std::ifstream lines(folder / "memory.stat");
  std::int64_t held = 0;
  std::string key;
  for (std::uint64_t bytes = 0; lines >> key >> bytes;) {
    if (is_version_2 ? key == "anon" || key == "shmem" : key == "total_rss" || key == "total_shmem")
      held += static_cast<std::int64_t>(bytes);
  }
  return held;
}

}  // namespace

ControlGroups::ControlGroups(const fs::path& process) {
  std::ifstream mounts(process / "mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    if (line.find(" - cgroup") == std::string::npos) continue;
    const Mount mount = mount_in(line);
    const bool is_version_2 = mount.type == "cgroup2";
    const std::string controller = is_version_2                     ? ""
                                   : lists(mount.options, "memory") ? "memory"
                                                                    : "cpu";
    if (!is_version_2 && !lists(mount.options, controller)) continue;
    const fs::path below =
        group_of(process, controller).value_or("").lexically_relative(mount.group);
    if (below.empty() || *below.begin() == "..") continue;
    fs::path folder = mount.folder;
    add_limits(folder, is_version_2);
    for (const fs::path& name : below) {
      if (name != ".") add_limits(folder /= name, is_version_2);
    }
  }
}

void ControlGroups::add_limits(const fs::path& folder, bool is_version_2) {
  const auto bytes = number_in(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
  if (bytes && *bytes < largest_limit) memory_limits_.push_back({folder, is_version_2, *bytes});

  std::ifstream file(folder / (is_version_2 ? "cpu.max" : "cpu.cfs_quota_us"));
  const auto quota = read_number(file);
  if (!quota) return;
  const auto period = is_version_2 ? read_number(file) : number_in(folder / "cpu.cfs_period_us");
  if (period) cores_ = std::min(cores_, static_cast<double>(*quota) / *period);
}

std::int64_t ControlGroups::memory_bytes() const {
  std::int64_t least = no_limit;
  for (const MemoryLimit& limit : memory_limits_) least = std::min(least, limit.bytes);
  return least;
}

std::int64_t ControlGroups::unused_bytes(std::int64_t enough) const {
  std::int64_t least = no_limit;
  for (const auto& [folder, is_version_2, bytes] : memory_limits_) {
    const char* const with_cache = is_version_2 ? "memory.current" : "memory.usage_in_bytes";
    std::int64_t unused = bytes - number_in(folder / with_cache).value_or(0);
    if (unused < enough) unused = bytes - held_bytes(folder, is_version_2);
    least = std::min(least, unused);
  }
  return std::max<std::int64_t>(least, 0);
}

const ControlGroups& own_control_groups() {
  // Never destroyed, since memory is still allocated while a program ends.
  static const auto& groups = *new ControlGroups("/proc/self");
  return groups;
}

}  // namespace yoke
