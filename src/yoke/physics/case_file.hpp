#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/physics/case/case.hpp"

// Both functions throw InputError, naming the file and line or the option, the key and the cause.
namespace yoke {

/// What is changed in a case as it is read, in this order.
struct CaseChanges {
  std::optional<Settings> settings = {};      // In place of its `solver` and `placement`.
  std::vector<std::string> assignments = {};  // KEY=VALUE, where KEY is a dotted path.
  std::string_view option = "--set";          // Names their origin in messages.
};

/// The paths of the mesh and of B-H tables are relative to the file.
std::unique_ptr<Case> read_case(const std::filesystem::path& path, const CaseChanges& changes = {});

/// Reads TOML or JSON. `origin` names the text in messages.
std::unique_ptr<Case> parse_case(std::string_view text, std::string_view origin,
                                 const CaseChanges& changes = {});

}  // namespace yoke
