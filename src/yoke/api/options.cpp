#include "yoke/api/options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "yoke/core/json_output.hpp"
#include "yoke/core/nearest_word.hpp"
#include "yoke/core/settings_keys.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/methods/settings_input.hpp"

namespace yoke {
namespace {

using io::refuse;
using Words = std::vector<std::string_view>;

constexpr std::string_view origin = "settings";

/// A word may be bare, or quoted as in TOML.
std::string_view unquoted(std::string_view value) {
  const bool is_quoted =
      value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

std::size_t choice_of(std::string_view key, std::string_view value, const Words& words) {
  const auto found = std::ranges::find(words, unquoted(value));
  if (found == words.end()) {
    refuse("{}: {} must be {}, not {}", origin, key, fmt::join(words, " or "), io::quote(value));
  }
  return found - words.begin();
}

std::optional<int> count_of(std::string_view key, std::optional<std::string_view> value, int most) {
  if (!value) return std::nullopt;
  double number = 0;
  const char* end = value->data() + value->size();
  if (std::from_chars(value->data(), end, number).ptr != end || !(number >= 1 && number <= most) ||
      number != std::floor(number)) {
    refuse("{}: {} must be a whole number from 1 to {}, not {}", origin, key, most,
           io::quote(*value));
  }
  return static_cast<int>(number);
}

/// The key as the program takes it.
std::string full_key(std::string_view key) {
  const std::string_view head = key.substr(0, key.find('.'));
  if (head == "solver" || head == "placement") return std::string(key);
  Words known;
  const SolverSettings solver;
  for_each_key(solver, [&](std::string_view name, const auto&...) { known.push_back(name); });
  if (std::ranges::find(known, head) != known.end()) return fmt::format("solver.{}", key);
  known.insert(known.end(), {"solver", "placement", "device", "threads", "nullspace", "reuse"});
  refuse("{}: unknown key {}{}", origin, io::quote(key),
         did_you_mean(head, nearest_word(head, known)));
}

}  // namespace

void Options::set(std::string_view key, std::optional<std::string_view> value) {
  if (key == "device") {
    const std::string names(unquoted(value.value_or("auto")));
    if (names != "auto") split_device_names(names);
    device = names;
  } else if (key == "threads") {
    threads = count_of(key, value, most_threads);
  } else if (key == "block_size") {
    block_size = count_of(key, value, 1 << 20);
  } else if (key == "nullspace") {
    has_constant_nullspace = value && choice_of(key, *value, {"constant"}) == 0;
  } else if (key == "reuse") {
    reuse = static_cast<Reuse>(choice_of(key, value.value_or("auto"), {"auto", "all", "none"}));
  } else if (value) {
    override_setting(settings, fmt::format("{}={}", full_key(key), *value), origin);
  } else {
    reset_setting(settings, full_key(key), origin);
  }
}

bool Options::shares_setup_with(const Options& other) const {
  Settings with_other_limits = settings;
  copy_limits(other.settings.solver, with_other_limits.solver);
  return device == other.device && threads == other.threads && block_size == other.block_size &&
         has_constant_nullspace == other.has_constant_nullspace &&
         settings_json(with_other_limits) == settings_json(other.settings);
}

}  // namespace yoke
