#pragma once

#include <optional>
#include <string>
#include <vector>

#include "yoke/core/settings.hpp"

namespace yoke::bench {

/// A limit on GPU memory: a fraction of the peak that an earlier variant measured.
struct GpuCap {
  double fraction = 1;
  std::size_t variant = 0;
};

/// One way to solve a system.
struct Variant {
  std::string label;
  std::string device;
  Settings settings;
  int rounds = 1;
  std::optional<GpuCap> cap;
};

/// Reads each 'LABEL DEVICE [KEY=VALUE ...]' as changes to `base`. A key is a setting, `rounds`, or
/// `cap` with a value such as `0.8*LABEL`. Throws InputError.
std::vector<Variant> parse_variants(const std::vector<std::string>& texts, const Variant& base);

}  // namespace yoke::bench
