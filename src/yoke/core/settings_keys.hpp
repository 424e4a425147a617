#pragma once

#include <concepts>
#include <limits>
#include <string_view>
#include <type_traits>

#include "yoke/core/entry.hpp"
#include "yoke/core/settings.hpp"

// The one list of the keys, which reading, writing and suggesting all walk. `for_each_key` calls
// visit(name, field) for each key, and visit(name, field, range) where the field is a number.
namespace yoke {

namespace key_range {
inline constexpr double largest = std::numeric_limits<double>::max();
inline constexpr double largest_count = std::numeric_limits<int>::max();

inline constexpr KeyRange finite{-largest, largest, "a finite number"};
inline constexpr KeyRange fraction{0, 1, "a number from 0 to 1"};
inline constexpr KeyRange non_negative{0, largest, "a finite number, 0 or more"};
inline constexpr KeyRange positive{std::numeric_limits<double>::min(), largest,
                                   "a finite number above 0"};
inline constexpr KeyRange from_zero{0, largest_count, "a whole number from 0 to 2147483647"};
inline constexpr KeyRange from_one{1, largest_count, "a whole number from 1 to 2147483647"};
}  // namespace key_range

template <typename T, typename Table>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Table>;

void for_each_key(MaybeConst<SolverSettings> auto& solver, auto&& visit) {
  visit("method", solver.method);
  visit("rtol", solver.rtol, key_range::fraction);
  visit("atol", solver.atol, key_range::non_negative);
  visit("reduction", solver.reduction, key_range::fraction);
  visit("error_tolerance", solver.error_tolerance, key_range::fraction);
  visit("min_iterations", solver.min_iterations, key_range::from_zero);
  visit("max_iterations", solver.max_iterations, key_range::from_one);
  visit("restart", solver.restart, key_range::from_one);
  visit("iterations", solver.iterations, key_range::from_one);
  visit("allow_direct", solver.allow_direct);
  visit("omega", solver.omega, key_range::positive);
  visit("sweep", solver.sweep);
  visit("degree", solver.degree, key_range::from_one);
  visit("fill", solver.fill, key_range::from_zero);
  visit("ordering", solver.ordering);
  visit("cycle", solver.cycle);
  visit("pre", solver.pre, key_range::from_zero);
  visit("post", solver.post, key_range::from_zero);
  visit("block_size", solver.block_size, key_range::from_one);
  visit("complement", solver.complement);
  visit("precision", solver.precision);
  visit("format", solver.format);
  visit("preconditioner", solver.preconditioner);
  visit("smoother", solver.smoother);
  visit("coarse", solver.coarse);
  visit("primal", solver.primal);
  visit("schur", solver.schur);
  visit("pressure", solver.pressure);
}

void for_each_key(MaybeConst<PlacementSettings> auto& placement, auto&& visit) {
  visit("strategy", placement.strategy);
  visit("gpu_min_rows", placement.gpu_min_rows, key_range::from_zero);
  visit("gpu_share", placement.gpu_share, key_range::fraction);
  visit("parts", placement.parts, key_range::from_one);
  visit("gpu_memory", placement.gpu_memory);
  visit("reorder", placement.reorder);
}

void for_each_key(MaybeConst<Settings> auto& settings, auto&& visit) {
  visit("solver", settings.solver);
  visit("placement", settings.placement);
}

/// Gives one key of `to` the value that it has in `from`.
template <typename Table>
void copy_key(std::string_view key, const Table& from, Table& to) {
  for_each_key(to, [&]<typename Field>(std::string_view name, Field& field, const auto&...) {
    for_each_key(from, [&]<typename Other>(const char* other, const Other& value, const auto&...) {
      if constexpr (std::is_same_v<Field, Other>) {
        if (name == key && other == key) field = value;
      }
    });
  });
}

/// Whether a key that may be left out has a value.
inline bool has_key(const SolverSettings& solver, std::string_view key) {
  bool is_set = false;
  for_each_key(solver, [&]<typename Field>(const char* name, const Field& field, const auto&...) {
    is_set = is_set || (name == key && field != Field());
  });
  return is_set;
}

}  // namespace yoke
