#include "yoke/core/settings_input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "yoke/core/error.hpp"
#include "yoke/core/names.hpp"
#include "yoke/core/nearest_word.hpp"
#include "yoke/core/settings_keys.hpp"

namespace yoke {
namespace {

/// A value that the user gave, with what a message needs to point at it.
struct Entry {
  const toml::node& value;
  std::string key;  // The dotted path.
  std::string_view origin;
  bool resets = false;  // The key at the path's end, whatever its value.

  [[nodiscard]] std::string key_of(std::string_view child) const {
    return key.empty() ? std::string(child) : fmt::format("{}.{}", key, child);
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    const toml::source_region& source = value.source();
    if (!source.path) throw InputError(fmt::format("{}: {}", origin, cause));
    throw InputError(fmt::format("{}: line {}: {}", origin, source.begin.line, cause));
  }

  [[noreturn]] void refuse_for_not_being(std::string_view wanted) const {
    std::ostringstream given;
    if (value.is_value()) {
      given << (value.is_string() ? "the text " : "") << toml::node_view(value);
    } else {
      given << (value.is_table() ? "a table" : "a list");
    }
    refuse(fmt::format("{} must be {}, not {}", key, wanted, given.str()));
  }
};

void read(const Entry& entry, SolverSettings& solver);
void read(const Entry& entry, PlacementSettings& placement);

void read(const Entry& entry, bool& flag) {
  if (!entry.value.is_boolean()) entry.refuse_for_not_being("true or false");
  flag = entry.value.value_or(false);
}

void read(const Entry& entry, Bytes& bytes) {
  static constexpr Named<double> units[] = {
      {"", 1},      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  double count = entry.value.value_or(-1.0);
  if (const auto text = entry.value.value<std::string_view>()) {
    double number = -1;
    const char* rest = std::from_chars(text->data(), text->data() + text->size(), number).ptr;
    std::string unit;
    for (const unsigned char letter : text->substr(rest - text->data())) {
      if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
    }
    for (const Named<double>& known : units) {
      if (known.name == unit) count = number * known.value;
    }
  }
  if (!(count >= 0 && count < 0x1p62))
    entry.refuse_for_not_being(R"(a size such as "2GiB" or "500MB")");
  bytes.count = static_cast<std::int64_t>(count);
}

template <typename Number>
requires std::is_arithmetic_v<Number>
void read(const Entry& entry, Number& number, const KeyRange& range) {
  const toml::node& value = entry.value;
  const double given =
      value.is_integer() ? value.as_integer()->get() : value.value_or(std::nan(""));
  const bool in_range = given >= range.lowest && given <= range.highest;
  if (!in_range || static_cast<Number>(given) != given) entry.refuse_for_not_being(range.in_words);
  number = static_cast<Number>(given);
}

template <typename Enum>
requires std::is_enum_v<Enum>
void read(const Entry& entry, Enum& choice) {
  const auto typed = entry.value.value<std::string_view>();
  std::vector<std::string_view> words;
  for (const Named<Enum>& named : names_for(choice)) {
    if (named.name == typed) {
      choice = named.value;
      return;
    }
    words.push_back(named.name);
  }
  if (!typed) entry.refuse_for_not_being(fmt::format("one of {}", fmt::join(words, ", ")));
  entry.refuse(fmt::format("unknown value '{}' for {}; did you mean '{}'? The values are {}",
                           *typed, entry.key, nearest_word(*typed, words), fmt::join(words, ", ")));
}

template <typename T>
void read(const Entry& entry, std::optional<T>& field, const auto&... range) {
  T value{};
  read(entry, value, range...);
  field = value;
}

void read(const Entry& entry, std::shared_ptr<const SolverSettings>& nested) {
  SolverSettings solver = nested ? *nested : SolverSettings{};
  read(entry, solver);
  nested = std::make_shared<const SolverSettings>(std::move(solver));
}

template <typename Table>
std::vector<std::string_view> keys_of() {
  std::vector<std::string_view> keys;
  const Table table;
  for_each_key(table, [&](std::string_view key, const auto&...) { keys.push_back(key); });
  return keys;
}

template <typename Table>
std::string nearest_key(const Entry& table, std::string_view typed) {
  return table.key_of(nearest_word(typed, keys_of<Table>()));
}

// At the top, the likeliest mistake is a key that lacks its "solver.".
template <>
std::string nearest_key<Settings>(const Entry&, std::string_view typed) {
  const std::string_view top = nearest_word(typed, keys_of<Settings>());
  const std::string_view inner = nearest_word(typed, keys_of<SolverSettings>());
  if (nearest_word(typed, std::vector{top, inner}) == top) return std::string(top);
  return fmt::format("solver.{}", inner);
}

template <typename Table>
void read_table(const Entry& entry, Table& table) {
  const toml::table* given = entry.value.as_table();
  if (given == nullptr) entry.refuse_for_not_being("a table");
  // A dotted path leads into the table and changes one key; braces stand for all of it.
  if (given->is_inline()) table = {};
  for (const auto& item : *given) {
    const std::string_view typed = item.first.str();
    const Entry child{item.second, entry.key_of(typed), entry.origin, entry.resets};
    bool known = false;
    for_each_key(table, [&](std::string_view key, auto& field, const auto&... range) {
      if (key != typed) return;
      known = true;
      if (child.resets && !child.value.is_table()) {
        field = {};
      } else {
        read(child, field, range...);
      }
    });
    if (!known) {
      child.refuse(fmt::format("unknown key '{}'; did you mean '{}'?", child.key,
                               nearest_key<Table>(entry, typed)));
    }
  }
}

void read(const Entry& entry, SolverSettings& solver) {
  if (entry.value.is_table()) return read_table(entry, solver);
  solver = {};
  read(entry, solver.method);
}

void read(const Entry& entry, PlacementSettings& placement) { read_table(entry, placement); }

toml::table table_from_json(const nlohmann::json& object, std::string_view origin) {
  toml::table table;
  for (const auto& [key, value] : object.items()) {
    if (value.is_object()) {
      table.insert(key, table_from_json(value, origin));
    } else if (value.is_string()) {
      table.insert(key, value.get<std::string>());
    } else if (value.is_boolean()) {
      table.insert(key, value.get<bool>());
    } else if (value.is_number()) {
      table.insert(key, value.get<double>());
    } else {
      throw InputError(
          fmt::format("{}: '{}' is {}, which no key takes", origin, key, value.dump()));
    }
  }
  return table;
}

toml::table parse_json(std::string_view text, std::string_view origin) {
  try {
    nlohmann::json given = nlohmann::json::parse(text);
    const bool is_report = given.contains("status");
    if (is_report) given = {{"solver", given["solver"]}, {"placement", given["placement"]}};
    return table_from_json(given, origin);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("{}: not valid JSON: {}", origin, error.what()));
  }
}

toml::table parse_toml(std::string_view text, std::string_view origin) {
  try {
    return toml::parse(text, origin);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}: line {}: not valid TOML: {}", origin,
                                 error.source().begin.line, error.description()));
  }
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

toml::table parse_assignment(std::string_view assignment, std::string_view option) {
  const std::size_t equals = assignment.find('=');
  const std::string_view key = trimmed(assignment.substr(0, equals));
  const std::string_view value = trimmed(assignment.substr(equals + 1));
  if (equals == std::string_view::npos || key.empty() || value.empty()) {
    throw InputError(
        fmt::format("{}: '{}' is not KEY=VALUE, such as solver.method=cg", option, assignment));
  }
  const bool is_toml_word = value == "true" || value == "false" || value == "inf" || value == "nan";
  // No TOML value but a hexadecimal number starts with a digit and ends in a letter, as 2GiB does.
  const auto is_letter = [](unsigned char symbol) { return std::isalpha(symbol) != 0; };
  const bool is_size = std::isdigit(static_cast<unsigned char>(value.front())) != 0 &&
                       is_letter(value.back()) && !value.starts_with("0x");
  const bool is_bare_word = is_letter(value.front()) || is_size;
  const std::string_view quote = is_bare_word && !is_toml_word ? "'" : "";
  try {
    return toml::parse(fmt::format("{} = {}{}{}", key, quote, value, quote));
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}: '{}' is not valid TOML: {}. Write numbers as 0.5 or 1e-8, and a table as "
                    "'{{ method = \"cg\" }}', with both kinds of quotes",
                    option, assignment, error.description()));
  }
}

}  // namespace

Settings parse_settings(std::string_view text, std::string_view origin) {
  // No TOML document starts with a brace. The last three bytes are a byte-order mark.
  const std::size_t start = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const bool is_json = start != std::string_view::npos && text[start] == '{';
  const toml::table given = is_json ? parse_json(text, origin) : parse_toml(text, origin);
  Settings settings;
  read_table({given, "", origin}, settings);
  return settings;
}

Settings read_settings(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();  // A folder opens, and fails only when it is read.
  if (file.fail()) {
    throw InputError(fmt::format("{}: cannot read: {}", path.string(), std::strerror(errno)));
  }
  return parse_settings(std::string(std::istreambuf_iterator<char>(file), {}), path.string());
}

void override_setting(Settings& settings, std::string_view assignment, std::string_view option) {
  const toml::table given = parse_assignment(assignment, option);
  read_table({given, "", option}, settings);
}

void reset_setting(Settings& settings, std::string_view key, std::string_view option) {
  const toml::table given = parse_assignment(fmt::format("{}=0", key), option);
  read_table({given, "", option, true}, settings);
}

}  // namespace yoke
