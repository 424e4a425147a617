#pragma once

namespace yoke {

/// While it lives, running out of memory is exit 3 also where no handler can catch it.
class OutOfMemoryGuard {
 public:
  OutOfMemoryGuard();
  OutOfMemoryGuard(const OutOfMemoryGuard&) = delete;
  OutOfMemoryGuard& operator=(const OutOfMemoryGuard&) = delete;
  ~OutOfMemoryGuard();
};

}  // namespace yoke
