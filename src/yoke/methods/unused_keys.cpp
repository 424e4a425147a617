#include "yoke/methods/unused_keys.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "yoke/core/settings_keys.hpp"
#include "yoke/methods/method.hpp"

namespace yoke {
namespace {

enum class Role { outermost, preconditioner, on_level };
using Nested = std::shared_ptr<const SolverSettings>;

/// Whether a key is one that only some methods read.
bool is_key_of_a_method(std::string_view key) {
  return std::ranges::any_of(all_methods(),
                             [&](const Method& method) { return method.reads(key); });
}

void drop_limits(SolverSettings& solver, Role role) {
  if (role != Role::outermost || solver.iterations) solver.error_tolerance.reset();
  if (solver.iterations) solver.rtol = solver.atol = solver.reduction = std::nullopt;
  if (solver.iterations || (role != Role::outermost && !solver.has_tolerance())) {
    solver.min_iterations = solver.max_iterations = std::nullopt;
  }
}

SolverSettings pruned(SolverSettings solver, Role role) {
  // `auto` hands its keys to what it chooses, but the levels of a hierarchy have fixed defaults.
  if (solver.is_automatic()) return role == Role::on_level ? SolverSettings() : solver;
  const Method& method = method_of(solver);
  drop_limits(solver, role);
  for_each_key(solver, [&](std::string_view key, auto& field, const auto&...) {
    if (is_key_of_a_method(key) && !method.reads(key)) field = {};
  });
  const bool is_plain = solver.preconditioner && method_of(*solver.preconditioner).is_identity;
  if (!method.is_krylov() && !is_plain) solver.preconditioner.reset();
  if (method.is_direct && solver.allow_direct == false) solver.allow_direct.reset();
  // The outermost iteration is always in double, but a nested Krylov method may be in single.
  const SolverSettings& in_single =
      role == Role::outermost ? preconditioner_or_self(solver) : solver;
  if (solver.precision == Precision::single_precision &&
      !method_of(in_single).has_single_precision()) {
    solver.precision = Precision::automatic;
  }
  const auto descend = [](Nested& nested, Role its_role) {
    if (nested) nested = std::make_shared<SolverSettings>(pruned(*nested, its_role));
  };
  descend(solver.preconditioner, Role::preconditioner);
  for (Nested* block : {&solver.primal, &solver.schur, &solver.pressure}) {
    descend(*block, Role::preconditioner);
  }
  // Only a method with coarse levels has its smoother on them.
  descend(solver.smoother, method.reads("coarse") ? Role::on_level : Role::preconditioner);
  descend(solver.coarse, Role::on_level);
  return solver;
}

/// The keys that are set, each after the table that holds it.
void list_keys(const SolverSettings& solver, const std::string& table,
               std::vector<std::string>& keys) {
  for_each_key(solver, [&]<class Field>(const char* name, const Field& field, const auto&...) {
    if (field == Field() || std::is_same_v<Field, std::string>) return;
    keys.push_back(table + name);
    if constexpr (std::is_same_v<Field, Nested>) list_keys(*field, table + name + ".", keys);
  });
}

}  // namespace

SolverSettings without_unused_keys(const SolverSettings& solver) {
  return pruned(solver, Role::outermost);
}

std::optional<std::string> warning_of_unused_keys(const SolverSettings& wanted,
                                                  const SolverSettings& used) {
  std::vector<std::string> given;
  std::vector<std::string> kept;
  list_keys(wanted, "", given);
  if (given.empty()) return std::nullopt;
  list_keys(without_unused_keys(used), "", kept);
  const auto is_kept = [&](const std::string& key) { return std::ranges::count(kept, key) > 0; };
  const bool hands_down = !wanted.preconditioner;
  const bool is_open = wanted.preconditioner && wanted.preconditioner->is_automatic();
  std::vector<std::string> unused;
  for (const std::string& key : given) {
    if (is_kept(key) || (hands_down && is_kept("preconditioner." + key))) continue;
    if (is_open && key == "preconditioner") continue;
    const std::string path = "solver." + key;
    if (unused.empty() || !path.starts_with(unused.back() + ".")) unused.push_back(path);
  }
  if (unused.empty()) return std::nullopt;
  return fmt::format("{} had no effect on {}{}", fmt::join(unused, ", "), label_of(used),
                     used.preconditioner && method_of(used).is_krylov() && !hands_down
                         ? "; a key of the preconditioner goes under solver.preconditioner"
                         : "");
}

}  // namespace yoke
