#pragma once

#include <filesystem>
#include <new>
#include <stdexcept>

#include "yoke/io/contents.hpp"
#include "yoke/io/errors.hpp"

namespace yoke::io {

/// Runs `action`, and turns whatever stops it into an error of ours that names the file.
template <class Action>
auto for_file(const std::filesystem::path& file, const Action& action) {
  return at_place(file.empty() ? "''" : file.string(), [&] {
    try {
      return action();
    } catch (const std::bad_alloc&) {
      throw ResourceError("not enough memory");
    } catch (const std::length_error&) {
      throw ResourceError("not enough memory");
    } catch (const std::filesystem::filesystem_error& error) {
      throw_system_error("use it", error.code().value());
    }
  });
}

/// Adds the reader's warnings to `warnings`, if those are given, with the file's name.
inline void pass_on(const FileContents& read, const std::filesystem::path& file,
                    FileWarnings* warnings) {
  for (const std::string& warning : read.warnings) {
    if (warnings != nullptr) warnings->push_back(fmt::format("{}: {}", file.string(), warning));
  }
}

}  // namespace yoke::io
