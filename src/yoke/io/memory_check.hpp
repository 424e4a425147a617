#pragma once

#include <string_view>

namespace yoke::io {

/// Throws ResourceError if `what` takes more than this process may hold, or `ulimit -m` allows.
/// A small file can stand for huge contents, and Linux grants more than it has and then kills.
void check_memory(double bytes, std::string_view what);

}  // namespace yoke::io
