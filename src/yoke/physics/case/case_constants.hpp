#pragma once

#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "yoke/core/entry.hpp"
#include "yoke/expr/parser.hpp"

namespace yoke {

/// Reads `[constants]`. They may use each other in any order, so each waits until it is needed.
class ConstantReader {
 public:
  /// It is called once for each constant, when all that it uses are in `defined`.
  using Parse = std::function<Formula(const Entry& constant)>;

  ConstantReader(std::span<const Entry> constants, Constants& defined, Parse parse);

  void define_all();
  /// Those that the formula of `entry` uses, if it has one.
  void define_for(const Entry& entry);

 private:
  [[nodiscard]] std::vector<const Entry*> used_by(const Entry& entry) const;
  void define(const Entry& wanted);

  std::span<const Entry> constants_;
  std::map<std::string_view, const Entry*> by_name_;
  Constants& defined_;
  Parse parse_;
};

}  // namespace yoke
