#pragma once

#include <string>

namespace yoke {

/// The public code of the exception in flight. Its text goes to `message`.
int code_of_error(std::string& message) noexcept;

}  // namespace yoke
