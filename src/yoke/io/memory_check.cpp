#include "yoke/io/memory_check.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

#include "yoke/core/error.hpp"
#include "yoke/core/host_memory.hpp"

namespace yoke::io {

void check_memory(double bytes, std::string_view what) {
  rlimit allowed{};
  getrlimit(RLIMIT_RSS, &allowed);
  const auto usable = static_cast<rlim_t>(host_memory_bytes());
  const auto memory = static_cast<double>(std::min(usable, allowed.rlim_cur));
  if (bytes <= memory) return;
  throw ResourceError(
      fmt::format("{} takes at least {:.3g} GB, more than the memory of {:.3g} GB{}", what,
                  bytes / 1e9, memory / 1e9,
                  allowed.rlim_cur < usable ? " that `ulimit -m` allows" : host_memory_limiter()));
}

}  // namespace yoke::io
