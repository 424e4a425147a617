#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <vector>

namespace yoke {

inline constexpr std::int64_t no_limit = std::numeric_limits<std::int64_t>::max();

/// What Linux's control groups, of either version, allow a process. Slurm, Docker and systemd limit
/// jobs by them. A group's limits hold for all the processes in it and below it together.
class ControlGroups {
 public:
  /// `process` is the folder with the files `cgroup` and `mountinfo`. What cannot be read sets no
  /// limit.
  explicit ControlGroups(const std::filesystem::path& process);

  [[nodiscard]] std::int64_t memory_bytes() const;
  /// How much more memory can be touched now, once the kernel has dropped its cache of files.
  /// Any figure of `enough` or more is only a lower bound, which is cheaper to find.
  [[nodiscard]] std::int64_t unused_bytes(std::int64_t enough = no_limit) const;
  /// The quota of CPU time, in cores. Infinite if there is none.
  [[nodiscard]] double cores() const { return cores_; }

 private:
  struct MemoryLimit {
    std::filesystem::path folder;
    bool is_version_2;
    std::int64_t bytes;
  };

  void add_limits(const std::filesystem::path& folder, bool is_version_2);

  std::vector<MemoryLimit> memory_limits_;
  double cores_ = std::numeric_limits<double>::infinity();
};

/// This process's, as they were when it first asked.
const ControlGroups& own_control_groups();

}  // namespace yoke
