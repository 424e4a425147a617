#pragma once

#include <cstdlib>
#include <filesystem>

namespace yoke {

/// Where Yoke keeps what it could make again. Empty if there is no such place; it may not exist
/// yet.
inline std::filesystem::path cache_folder() {
  namespace fs = std::filesystem;
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  if (fs::path own = variable("YOKE_CACHE_DIR"); !own.empty()) return own;
  if (const fs::path all = variable("XDG_CACHE_HOME"); !all.empty()) return all / "yoke";
  const fs::path home = variable("HOME");
  return home.empty() ? home : home / ".cache" / "yoke";
}

}  // namespace yoke
