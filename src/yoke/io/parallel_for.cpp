#include "yoke/io/parallel_for.hpp"

#include <omp.h>

#include <algorithm>

namespace yoke::io {

int tasks_for(std::int64_t work, std::int64_t least) {
  return static_cast<int>(std::clamp<std::int64_t>(work / least, 1, omp_get_max_threads()));
}

}  // namespace yoke::io
