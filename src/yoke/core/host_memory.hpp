#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace yoke {

/// What all processes of this job on this machine may hold together: the installed memory, or the
/// limit of their control group.
std::int64_t machine_memory_bytes();

/// What `ulimit -v` and `ulimit -d` allow each process; the largest integer if they allow anything.
std::int64_t process_memory_bytes();

/// The most that this process may hold, which is the lesser of the two.
std::int64_t host_memory_bytes();

/// What limits that, to follow the amount in a message: " that `ulimit -v` allows", or nothing.
std::string_view host_memory_limiter();

/// Whether the control group has room for so many new bytes. Linux would grant them regardless, and
/// kill the process when it touches them. It is cheap enough to ask before each allocation.
bool has_room_for(std::size_t bytes);

}  // namespace yoke
