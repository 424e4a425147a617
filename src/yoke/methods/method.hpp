#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "yoke/core/settings.hpp"

namespace yoke {

template <class T>
class Solver;
template <class T>
class Krylov;
template <class T>
struct KrylovSetup;
template <class T>
struct BuildRequest;

template <class T>
using MakeKrylov = std::unique_ptr<Krylov<T>> (*)(KrylovSetup<T>);
template <class T>
using BuildStep = std::unique_ptr<Solver<T>> (*)(const BuildRequest<T>&);

/// A function in single and in double precision.
template <template <class> class Function>
struct ByPrecision {
  Function<float> in_single = nullptr;
  Function<double> in_double = nullptr;

  explicit operator bool() const { return in_double != nullptr; }
  template <class T>
  [[nodiscard]] Function<T> in() const {
    if constexpr (std::is_same_v<T, float>) {
      return in_single;
    } else {
      return in_double;
    }
  }
};

/// A row of the table of methods. Other code asks for these traits, and not for a method's name.
struct Method {
  std::string_view name;
  std::string_view alias = {};
  /// The settings that it reads, besides tolerances, iteration limits, precision and format.
  std::vector<std::string_view> keys = {};

  // Each method but `auto` has one of these two.
  /// Makes a Krylov method around its preconditioner.
  ByPrecision<MakeKrylov> krylov = {};
  /// Builds one application of a stationary method, which Richardson's iteration repeats.
  ByPrecision<BuildStep> step = {};

  /// It builds coarse levels, and stores them in the precision and format that are asked for.
  bool is_multigrid = false;
  /// It copies the matrix into blocks of its own, in the precision that is asked for. New values
  /// renew all of its set-up but the ordering.
  bool works_on_blocks = false;
  /// It solves exactly but for rounding, in double precision.
  bool is_direct = false;
  bool is_identity = false;
  /// The caller gives it as a function, so nothing is known of its scale or its quality.
  bool is_callers = false;
  /// As a preconditioner, it needs no entries of the matrix.
  bool preconditions_operators = false;
  /// One application may be many sweeps over its own copy of the matrix, with no residual between
  /// them. It then needs no profile of the matrix, but always its present values.
  bool repeats_own_sweeps = false;
  /// As a Krylov method, it takes an indefinite matrix but only a definite preconditioner.
  bool needs_definite_preconditioner = false;
  /// For such a method, it can be built on a definite matrix that resembles the given one.
  bool has_definite_form = false;
  /// If given, a residual that grows is traced to its row, and the message ends with this.
  std::string_view advice_on_divergence = {};

  [[nodiscard]] bool reads(std::string_view key) const { return std::ranges::count(keys, key) > 0; }
  [[nodiscard]] bool is_krylov() const { return static_cast<bool>(krylov); }
  /// Whether `precision = "single"` has an effect on it.
  [[nodiscard]] bool has_single_precision() const {
    return !is_direct && !is_identity && !is_callers;
  }
};

/// The table, in table.cpp.
std::span<const Method> all_methods();

/// Throws std::out_of_range if there is none: what users type has been checked when it was read.
const Method& method_named(std::string_view name);
inline const Method& method_of(const SolverSettings& solver) { return method_named(solver.method); }

/// The preconditioner of a Krylov method, if it has one; else the solver itself.
const SolverSettings& preconditioner_or_self(const SolverSettings& solver);
const SolverSettings& preconditioner_or_self(SolverSettings&&) = delete;

/// A solver and its preconditioners in a few words, such as "cg + amg".
std::string label_of(const SolverSettings& solver);

}  // namespace yoke
