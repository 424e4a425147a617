#include "yoke/core/host_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "yoke/core/control_groups.hpp"

namespace yoke {
namespace {

// A thread looks at the control group once it has asked for this much since it last did.
constexpr std::size_t bytes_between_looks = std::size_t{4} << 20;
// For what is allocated between two looks, and for the kernel's tables.
constexpr std::int64_t spare_bytes = std::int64_t{16} << 20;

std::int64_t installed_bytes() {
  return static_cast<std::int64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

std::int64_t limit_on(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, no_limit));
}

}  // namespace

std::int64_t machine_memory_bytes() {
  return std::min(installed_bytes(), own_control_groups().memory_bytes());
}

std::int64_t process_memory_bytes() { return std::min(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA)); }

std::int64_t host_memory_bytes() {
  return std::min(machine_memory_bytes(), process_memory_bytes());
}

std::string_view host_memory_limiter() {
  const std::int64_t bytes = host_memory_bytes();
  if (bytes == installed_bytes()) return "";
  if (bytes == limit_on(RLIMIT_AS)) return " that `ulimit -v` allows";
  if (bytes == limit_on(RLIMIT_DATA)) return " that `ulimit -d` allows";
  return " that the job's or container's control group allows";
}

bool has_room_for(std::size_t bytes) {
  thread_local std::size_t unseen_bytes = 0;
  thread_local bool is_looking = false;  // Looking allocates too.
  unseen_bytes += bytes;
  if (unseen_bytes < bytes_between_looks || is_looking) return true;
  unseen_bytes = 0;
  struct Look {
    Look() { is_looking = true; }
    ~Look() { is_looking = false; }
  } const look;
  const ControlGroups& groups = own_control_groups();
  if (groups.memory_bytes() >= installed_bytes()) return true;
  if (bytes > static_cast<std::size_t>(groups.memory_bytes())) return false;
  // Page tables take 8 bytes for each 4,096.
  const std::int64_t needed =
      static_cast<std::int64_t>(bytes) + spare_bytes + groups.memory_bytes() / 512;
  return groups.unused_bytes(needed) >= needed;
}

}  // namespace yoke
