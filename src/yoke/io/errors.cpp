#include "yoke/io/errors.hpp"

#include <cerrno>
#include <system_error>

namespace yoke::io {

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    const bool printable = c >= ' ' && c <= '~';
    shown += printable ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<std::uint8_t>(c));
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

void throw_system_error(std::string_view action, int code) {
  const auto message = fmt::format("cannot {}: {}", action, std::generic_category().message(code));
  if (code == ENOSPC || code == EDQUOT || code == EFBIG || code == ENOMEM) {
    throw ResourceError(message);
  }
  throw InputError(message);
}

}  // namespace yoke::io
