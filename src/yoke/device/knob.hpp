#pragma once
#include <cstdio>
#include <cstdlib>
#include <string>
namespace yoke {
// TEMPORARY tuning aid.
template <class T>
T knob(const char* name, T fallback) {
  const char* text = std::getenv((std::string("K_") + name).c_str());
  return text != nullptr ? static_cast<T>(std::atof(text)) : fallback;
}
}  // namespace yoke
