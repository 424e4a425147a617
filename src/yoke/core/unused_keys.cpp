#include "yoke/core/unused_keys.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "yoke/core/settings_keys.hpp"

namespace yoke {
namespace {

enum class Role { outermost, preconditioner, on_level };
using Nested = std::shared_ptr<const SolverSettings>;

bool has_lower_precision(const SolverSettings& solver) {
  // A Krylov method that is nested can itself work in single precision.
  return solver.method != Method::direct && solver.method != Method::none;
}

void drop_limits(SolverSettings& solver, Role role) {
  if (role != Role::outermost || solver.iterations) solver.error_tolerance.reset();
  if (solver.iterations) solver.rtol = solver.atol = solver.reduction = std::nullopt;
  if (solver.iterations || (role != Role::outermost && !solver.has_tolerance())) {
    solver.min_iterations = solver.max_iterations = std::nullopt;
  }
}

SolverSettings pruned(SolverSettings solver, Role role) {
  const Method method = solver.method;
  // `auto` hands its keys to what it chooses, but the levels of a hierarchy have fixed defaults.
  if (method == Method::automatic) return role == Role::on_level ? SolverSettings() : solver;
  const auto keep_if = [](bool is_used, auto&... keys) {
    if (!is_used) ((keys = {}), ...);
  };
  const bool sweeps = method == Method::sor || method == Method::point_implicit;
  const bool is_plain = solver.preconditioner && solver.preconditioner->method == Method::none;
  drop_limits(solver, role);
  keep_if(method == Method::gmres || method == Method::gcr, solver.restart);
  keep_if(is_krylov(method) || is_plain, solver.preconditioner);
  keep_if(sweeps || method == Method::jacobi, solver.omega);
  keep_if(sweeps, solver.sweep);
  keep_if(method == Method::chebyshev, solver.degree);
  keep_if(method == Method::ilu, solver.fill, solver.ordering);
  keep_if(is_multigrid(method), solver.cycle, solver.pre, solver.post, solver.smoother,
          solver.coarse);
  keep_if(method == Method::amg || works_on_blocks(method), solver.block_size);
  keep_if(method != Method::direct || solver.allow_direct != false, solver.allow_direct);
  if (solver.precision == Precision::single_precision) {
    const bool hands_down = role == Role::outermost && is_krylov(method);
    keep_if(
        has_lower_precision(hands_down && solver.preconditioner ? *solver.preconditioner : solver),
        solver.precision);
  }
  const auto descend = [](Nested& nested, Role its_role) {
    if (nested) nested = std::make_shared<SolverSettings>(pruned(*nested, its_role));
  };
  descend(solver.preconditioner, Role::preconditioner);
  descend(solver.smoother, Role::on_level);
  descend(solver.coarse, Role::on_level);
  return solver;
}

/// The keys that are set, each after the table that holds it.
void list_keys(const SolverSettings& solver, const std::string& table,
               std::vector<std::string>& keys) {
  for_each_key(solver, [&]<class Field>(const char* name, const Field& field, const auto&...) {
    if (field == Field()) return;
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
  const bool is_open = wanted.preconditioner && wanted.preconditioner->method == Method::automatic;
  std::vector<std::string> unused;
  for (const std::string& key : given) {
    if (is_kept(key) || (hands_down && is_kept("preconditioner." + key))) continue;
    if (is_open && key == "preconditioner") continue;
    const std::string path = "solver." + key;
    if (unused.empty() || !path.starts_with(unused.back() + ".")) unused.push_back(path);
  }
  if (unused.empty()) return std::nullopt;
  return fmt::format("{} had no effect on {}{}", fmt::join(unused, ", "), label_of(used),
                     used.preconditioner && is_krylov(used.method) && !hands_down
                         ? "; a key of the preconditioner goes under solver.preconditioner"
                         : "");
}

}  // namespace yoke
