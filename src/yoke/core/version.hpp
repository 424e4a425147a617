#pragma once

#include <string_view>

namespace yoke {

/// Such as "0.1.0".
std::string_view version();

}  // namespace yoke
