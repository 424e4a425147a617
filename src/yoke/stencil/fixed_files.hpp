#pragma once

#include <span>
#include <string_view>

namespace yoke::stencil {

struct FixedFile {
  std::string_view path;
  std::string_view text;
};

/// All of `runtime` and `target`. CMake writes this function.
std::span<const FixedFile> fixed_files();

}  // namespace yoke::stencil
