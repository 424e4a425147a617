#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "yoke/core/error.hpp"

// A reader throws the cause alone. Each caller that knows more of the place puts it in front,
// which gives "A.mtx: line 7: cause".
namespace yoke::io {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
  throw InputError(fmt::format(cause, std::forward<Arguments>(arguments)...));
}

/// Runs `action`, and puts `place` before the message of any error of ours.
template <class Action>
auto at_place(std::string_view place, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  } catch (const ResourceError& error) {
    throw ResourceError(fmt::format("{}: {}", place, error.what()));
  }
}

template <class Action>
auto at_line(std::int64_t line, const Action& action) {
  return at_place(fmt::format("line {}", line), action);
}

/// Text from a file, quoted, cut short and with unprintable bytes spelt out.
std::string quote(std::string_view text);

/// Throws for the errno `code`: ResourceError for a full disk or memory, else InputError.
[[noreturn]] void throw_system_error(std::string_view action, int code);

}  // namespace yoke::io
