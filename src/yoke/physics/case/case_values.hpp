#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/core/entry.hpp"
#include "yoke/expr/parser.hpp"
#include "yoke/physics/case/case.hpp"

// The kinds of value in a case file, whatever its physics. Each refusal is an InputError.
namespace yoke {

/// The keys that not every physics has, by the table that holds them.
struct PhysicsKeys {
  std::string_view physics;
  std::vector<std::string_view> top;
  std::vector<std::string_view> problem;
  std::vector<std::string_view> material;
  std::vector<std::string_view> boundary;
  std::vector<std::string_view> output;
};

/// Such as "plate.toml: line 12: material.all.source".
std::string where_of(const Entry& entry);
/// Starts a message about a formula, such as "plate.toml: line 12: material.all.source = '2x'".
std::string where_and_text_of(const Entry& entry);

void refuse_other_keys(const Entry& table, const std::vector<std::string_view>& known);

/// `example` shows the user a value for it.
const Entry& required(const Entry& table, std::string_view key, std::string_view example);

std::filesystem::path path_of(const Entry& entry);

/// The path of a matrix or an array to write. `entry` may be null.
std::optional<std::filesystem::path> array_file_of(const Entry* entry);

/// The tables under `material`, `boundary` or `coil`.
std::span<const Entry> groups_under(const Entry& top, std::string_view key);

/// Reads values that may use the names of `[constants]`.
class CaseValues {
 public:
  /// `constants` may be null. They may use each other, in any order.
  CaseValues(const Entry* constants, Physics physics, bool has_time);

  [[nodiscard]] GivenFormula formula(const Entry& entry) const;
  [[nodiscard]] std::optional<GivenFormula> formula_if_given(const Entry& table,
                                                             std::string_view key) const;
  /// The formulas in a list of three or, if it `may_be_plane`, two. None if the key is absent.
  [[nodiscard]] GivenVector vector_if_given(const Entry& table, std::string_view key,
                                            bool may_be_plane = false) const;
  /// A number, or a formula of constants.
  [[nodiscard]] double number(const Entry& entry, const KeyRange& range) const;
  [[nodiscard]] int count(const Entry& entry, const KeyRange& range) const;
  [[nodiscard]] std::vector<double> position(const Entry& entry) const;

 private:
  [[nodiscard]] Formula parsed(const Entry& entry) const;
  [[nodiscard]] Entry evaluated(const Entry& entry) const;

  Constants constants_;
  Physics physics_;
  bool has_time_;
};

/// The items of a list that has one for each axis, of two or three. `wanted` describes it.
const std::vector<Entry>& items_by_axis(const Entry& list, std::string_view wanted);

/// The items of a list of three.
const std::vector<Entry>& components_of(const Entry& list);

/// Reads `end` and `step`. The caller checks the table's keys.
TimeSpan time_span_of(const Entry& table, const CaseValues& values);

}  // namespace yoke
