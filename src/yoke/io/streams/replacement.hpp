#pragma once

#include <filesystem>
#include <functional>

namespace yoke::io {

/// Refuses a path that `replace_file` could not write, and touches no file.
void check_replaceable(const std::filesystem::path& path);

/// The one name of the file that writing `path` would replace or make, or nothing if there is none.
std::filesystem::path destination_of(const std::filesystem::path& path);

/// Has `write` make a file under a temporary name, and renames that to `path` once it is whole.
/// A link is followed, and a pipe or a device such as /dev/null is written in place.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path&)>& write);

}  // namespace yoke::io
