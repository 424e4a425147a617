#include "options.hpp"

#include <algorithm>
#include <array>
#include <sstream>

namespace yoke::petsc {
namespace {

std::string prefix_of(PetscObject solver) {
  const char* prefix = nullptr;
  check(PetscObjectGetOptionsPrefix(solver, &prefix));
  return prefix == nullptr ? "" : prefix;
}

}  // namespace

void read_settings(PC pc, Settings& settings) {
  PetscOptions options = nullptr;
  check(PetscObjectGetOptions(object(pc), &options));
  char* all = nullptr;
  check(PetscOptionsGetAll(options, &all));
  std::istringstream words(all);
  check(PetscFree(all));

  const std::string start = std::string("-").append(prefix_of(object(pc))).append("yoke_");
  for (std::string word; words >> word;) {
    if (!word.starts_with(start)) continue;
    // The list does not tell where a value with spaces ends.
    const char* value = nullptr;
    PetscBool is_option = PETSC_FALSE;
    check(PetscOptionsFindPair(options, nullptr, word.c_str(), &value, &is_option));
    const bool is_switch = value == nullptr || *value == '\0';
    if (is_option) settings[word.substr(start.size())] = is_switch ? "true" : value;
  }
}

bool is_inner_solver(KSP ksp) {
  // PETSc records the nesting only in the prefixes that it gives.
  constexpr std::array parts{"_sub_", "_fieldsplit_", "_mg_", "_redundant_", "_telescope_"};
  const std::string prefix = std::string("_").append(prefix_of(object(ksp)));
  return std::ranges::any_of(
      parts, [&](const char* part) { return prefix.find(part) != std::string::npos; });
}

}  // namespace yoke::petsc
