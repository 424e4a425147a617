#include "yoke/methods/settings_input.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <string>
#include <vector>

#include "yoke/core/entry_input.hpp"
#include "yoke/core/names.hpp"
#include "yoke/core/nearest_word.hpp"
#include "yoke/core/settings_keys.hpp"
#include "yoke/methods/method.hpp"

namespace yoke {
namespace {

using Kind = Entry::Kind;

void read(const Entry& entry, SolverSettings& solver);
void read(const Entry& entry, PlacementSettings& placement);

void read(const Entry& entry, bool& flag) { flag = entry.as_flag(); }

/// The only setting that is text is a method's name.
void read(const Entry& entry, std::string& name) {
  std::vector<std::string_view> words;
  std::vector<std::string_view> names;
  for (const Method& method : all_methods()) {
    words.push_back(method.name);
    if (!method.alias.empty()) words.push_back(method.alias);
    names.resize(words.size(), method.name);
  }
  name = names[entry.as_choice(words)];
}

void read(const Entry& entry, Bytes& bytes) {
  static constexpr Named<double> units[] = {
      {"", 1},      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  double count = entry.kind == Kind::number ? entry.number : -1;
  if (entry.kind == Kind::text) {
    const std::string_view text = entry.text;
    double number = -1;
    const char* rest = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
    std::string unit;
    for (const unsigned char letter : text.substr(rest - text.data())) {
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
  number = static_cast<Number>(entry.as_number(range, std::is_integral_v<Number>));
}

template <typename Enum>
requires std::is_enum_v<Enum>
void read(const Entry& entry, Enum& choice) {
  std::vector<std::string_view> words;
  for (const Named<Enum>& named : names_for(choice)) words.push_back(named.name);
  choice = names_for(choice)[entry.as_choice(words)].value;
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
  // A dotted path leads into the table and changes one key; braces stand for all of it.
  if (entry.is_braced) table = {};
  for (const Entry& child : entry.as_table()) {
    bool known = false;
    for_each_key(table, [&](std::string_view key, auto& field, const auto&... range) {
      if (key != child.name) return;
      known = true;
      if (child.kind == Kind::unset) {
        copy_key(key, Table(), table);
      } else {
        read(child, field, range...);
      }
    });
    if (!known) child.refuse_unknown_key(nearest_key<Table>(entry, child.name));
  }
}

void read(const Entry& entry, SolverSettings& solver) {
  if (entry.kind == Kind::table) return read_table(entry, solver);
  solver = {};
  read(entry, solver.method);
}

void read(const Entry& entry, PlacementSettings& placement) { read_table(entry, placement); }

Settings settings_of(const Entry& top) {
  Settings settings;
  read_table(top, settings);
  return settings;
}

}  // namespace

Settings parse_settings(std::string_view text, std::string_view origin) {
  return settings_of(parse_entries(text, origin));
}

Settings read_settings(const std::filesystem::path& path) {
  return settings_of(read_entries(path));
}

void change_settings(Settings& settings, const Entry& top) { read_table(top, settings); }

void override_setting(Settings& settings, std::string_view assignment, std::string_view option) {
  read_table(parse_assignment(assignment, option, BareText::words), settings);
}

void reset_setting(Settings& settings, std::string_view key, std::string_view option) {
  Entry top = parse_assignment(fmt::format("{}=0", key), option, BareText::words);
  top.last().kind = Kind::unset;
  read_table(top, settings);
}

}  // namespace yoke
