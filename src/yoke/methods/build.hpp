#pragma once

#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/methods/matrix_info.hpp"
#include "yoke/methods/method.hpp"

// Turns settings into a tree of solvers. All of it is collective, and throws MethodError if the
// matrix does not allow a method.
namespace yoke {

/// Where a solver stands in the tree, which decides its defaults.
struct Position {
  bool is_outermost = false;
  bool is_smoother = false;
  bool must_be_definite = false;  // As a preconditioner, whatever its matrix is.
  // What the solvers around it ask for.
  Precision precision = Precision::automatic;
  Format format = Format::automatic;
};

/// All that a method is built from.
template <class T>
struct BuildRequest {
  const SolverSettings& settings;
  System<T> system;
  const MatrixInfo& info;
  Position position;

  /// The method's own setting, or else the one that it inherits.
  [[nodiscard]] Precision precision() const {
    return settings.precision != Precision::automatic ? settings.precision : position.precision;
  }
  [[nodiscard]] Format format() const {
    return settings.format != Format::automatic ? settings.format : position.format;
  }
  /// Whether a method that copies the matrix should do so in single precision.
  [[nodiscard]] bool stores_single() const {
    return std::is_same_v<T, float> || precision() == Precision::single_precision;
  }
  /// A preconditioner must be symmetric for CG, but a solver gains nothing by that.
  [[nodiscard]] Sweep sweep() const {
    return settings.sweep.value_or(position.is_outermost ? Sweep::forward : Sweep::symmetric);
  }
  /// Whether `iterations` counts the sweeps within one application, and not applications.
  [[nodiscard]] bool counts_own_sweeps() const {
    return method_of(settings).repeats_own_sweeps && settings.iterations && !position.is_outermost;
  }
};

/// A preconditioner, a smoother or a coarse solver. It may be `auto`.
template <class T>
SolverPtr<T> build_nested(BuildRequest<T> request);

/// The first step to an iteration: builds the preconditioner of a Krylov method, or one application
/// of a stationary one.
template <class T>
KrylovSetup<T> prepare_iteration(const BuildRequest<T>& request);
/// The second step: the Krylov method, or Richardson's iteration for a stationary one.
template <class T>
std::unique_ptr<Krylov<T>> make_iteration(const Method& method, KrylovSetup<T> setup);

/// The strongest preconditioner, short of factoring, that the diagonal allows.
SolverSettings default_preconditioner(const MatrixProfile& profile);

/// Throws InputError unless the user's `block_size` divides the rows of each part.
void check_block_size(int block_size, const Layout& rows);
/// That of a method that works on blocks.
int relaxed_block_size(const SolverSettings& settings, const MatrixInfo& info, const Layout& rows);

}  // namespace yoke
