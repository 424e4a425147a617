#pragma once

#include <span>
#include <string_view>

#include "yoke/core/settings.hpp"

namespace yoke {

/// A word that users type and what it stands for.
template <typename Enum>
struct Named {
  std::string_view name;
  Enum value;
};

// Every word for each kind of value, which the argument selects. Where two words mean the same,
// the first is the one that Yoke writes.
std::span<const Named<Sweep>> names_for(Sweep);
std::span<const Named<Ordering>> names_for(Ordering);
std::span<const Named<Cycle>> names_for(Cycle);
std::span<const Named<Complement>> names_for(Complement);
std::span<const Named<Precision>> names_for(Precision);
std::span<const Named<Format>> names_for(Format);
std::span<const Named<Strategy>> names_for(Strategy);

template <typename Enum>
std::string_view name_of(Enum value) {
  for (const Named<Enum>& named : names_for(value)) {
    if (named.value == value) return named.name;
  }
  return {};
}

}  // namespace yoke
