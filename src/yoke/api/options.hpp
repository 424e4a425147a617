#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "yoke/core/settings.hpp"
#include "yoke/solve/prepared_solver.hpp"

namespace yoke {

/// All that the library's users set by key.
struct Options {
  Settings settings;
  std::string device = "auto";
  std::optional<int> threads;
  std::optional<int> block_size;
  bool has_constant_nullspace = false;
  Reuse reuse = Reuse::automatic;

  /// No value restores the default. Throws InputError.
  void set(std::string_view key, std::optional<std::string_view> value);

  /// Whether they differ at most in what no set-up depends on.
  [[nodiscard]] bool shares_setup_with(const Options& other) const;
};

}  // namespace yoke
