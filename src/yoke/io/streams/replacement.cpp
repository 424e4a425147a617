#include "yoke/io/streams/replacement.hpp"

#include <unistd.h>

#include <cerrno>
#include <random>

#include "yoke/io/errors.hpp"
#include "yoke/io/streams/interruption.hpp"

namespace yoke::io {
namespace {

namespace fs = std::filesystem;

fs::file_status status_of(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::status_known(status)) throw_system_error("write it", error.value());
  return status;
}

fs::path without_links(const fs::path& path) {
  fs::path target = fs::absolute(path);
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  return target;
}

}  // namespace

void check_replaceable(const fs::path& path) {
  if (path.empty()) refuse("the name of the file is empty");
  const fs::file_status status = status_of(path);
  if (fs::is_directory(status)) refuse("cannot write it: it is a folder");
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) throw_system_error("write it", errno);
  if (fs::is_other(status)) return;

  const fs::path folder = without_links(path).parent_path();
  if (!fs::is_directory(status_of(folder))) {
    refuse("cannot write it: the folder {} does not exist", folder.string());
  }
  if (access(folder.c_str(), W_OK | X_OK) != 0) throw_system_error("write in its folder", errno);
}

fs::path destination_of(const fs::path& path) {
  // Reading or writing a path that fails here says more. One in a ring of links has no status.
  std::error_code error;
  if (path.empty() || !fs::status_known(fs::status(path, error))) return {};
  return fs::weakly_canonical(without_links(path), error);
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  check_replaceable(path);
  const fs::file_status status = status_of(path);
  if (fs::is_other(status)) return write(path);

  const fs::path target = without_links(path);
  std::random_device random;
  const fs::path temporary =
      target.parent_path() / fmt::format(".yoke-{:08x}{:08x}.tmp", random(), random());
  const UnfinishedFile unfinished;
  std::error_code error;
  try {
    write(temporary);
    // Some file systems have no permissions, which is no reason to lose the result.
    if (fs::exists(status)) fs::permissions(temporary, status.permissions(), error);
    fs::rename(temporary, target, error);
    if (error) throw_system_error("write it", error.value());
  } catch (...) {
    fs::remove(temporary, error);
    throw;
  }
}

}  // namespace yoke::io
