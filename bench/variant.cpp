#include "variant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>
#include <string_view>
#include <utility>

#include "yoke/core/error.hpp"
#include "yoke/methods/settings_input.hpp"

namespace yoke::bench {
namespace {

template <class Number>
Number parse_positive(std::string_view text, std::string_view key) {
  Number number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error == std::errc{} && stop == end && number > 0) return number;
  throw InputError(fmt::format("--variant: {} needs a positive number, not '{}'", key, text));
}

GpuCap parse_cap(std::string_view text, const std::vector<Variant>& earlier) {
  const std::size_t star = text.find('*');
  const std::string_view label = star == std::string_view::npos ? "" : text.substr(star + 1);
  const auto other = std::ranges::find(earlier, label, &Variant::label);
  const auto fraction = parse_positive<double>(text.substr(0, star), "cap");
  if (other == earlier.end() || fraction > 1) {
    throw InputError(fmt::format(
        "--variant: cap is FRACTION*LABEL, at most 1 and of an earlier variant, not '{}'", text));
  }
  return {fraction, static_cast<std::size_t>(other - earlier.begin())};
}

Variant parse_variant(const std::string& text, Variant variant,
                      const std::vector<Variant>& earlier) {
  std::istringstream words(text);
  if (!(words >> variant.label >> variant.device)) {
    throw InputError(fmt::format("--variant: '{}' needs a label and a device", text));
  }
  if (std::ranges::find(earlier, variant.label, &Variant::label) != earlier.end()) {
    throw InputError(fmt::format("--variant: two are called '{}'", variant.label));
  }
  for (std::string word; words >> word;) {
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("rounds=")) {
      variant.rounds = parse_positive<int>(value, "rounds");
    } else if (word.starts_with("cap=")) {
      variant.cap = parse_cap(value, earlier);
    } else {
      override_setting(variant.settings, word, "--variant");
    }
  }
  return variant;
}

}  // namespace

std::vector<Variant> parse_variants(const std::vector<std::string>& texts, const Variant& base) {
  std::vector<Variant> variants;
  variants.reserve(texts.size());
  for (const std::string& text : texts) variants.push_back(parse_variant(text, base, variants));
  return variants;
}

}  // namespace yoke::bench
