#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace yoke {

enum class Sweep { forward, symmetric };
enum class Ordering { colour, natural };
enum class Cycle { v, w, f, full };
enum class Complement { automatic, assembled, diagonal, commutator, augmented, exact };
enum class Precision { automatic, double_precision, single_precision };
enum class Format { automatic, csr_scalar, csr_vector, sliced, jagged };

/// One solver; a preconditioner, a smoother and a coarse solver are each another.
/// A key that the user left out is empty, since its default depends on where the solver stands.
struct SolverSettings {
  std::string method = "auto";  // The name of a row in the table of methods.

  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<double> reduction;
  std::optional<double> error_tolerance;
  std::optional<int> min_iterations;
  std::optional<int> max_iterations;
  std::optional<int> restart;
  std::optional<int> iterations;

  std::shared_ptr<const SolverSettings> preconditioner;
  std::optional<bool> allow_direct;

  std::optional<double> omega;
  std::optional<Sweep> sweep;
  std::optional<int> degree;
  std::optional<int> fill;
  std::optional<Ordering> ordering;

  std::optional<Cycle> cycle;
  std::optional<int> pre;
  std::optional<int> post;
  std::optional<int> block_size;
  std::shared_ptr<const SolverSettings> smoother;
  std::shared_ptr<const SolverSettings> coarse;

  std::optional<Complement> complement;  // How a Schur complement is approximated.
  std::shared_ptr<const SolverSettings> primal;
  std::shared_ptr<const SolverSettings> schur;
  std::shared_ptr<const SolverSettings> pressure;

  Precision precision = Precision::automatic;
  Format format = Format::automatic;

  [[nodiscard]] bool is_automatic() const { return method == "auto"; }
  /// Whether one is given for the residual.
  [[nodiscard]] bool has_tolerance() const { return rtol || atol || reduction; }
};

enum class Strategy { automatic, levels, overlap, parts };

struct Bytes {
  std::int64_t count = 0;
};

struct PlacementSettings {
  Strategy strategy = Strategy::automatic;
  std::optional<int> gpu_min_rows;
  std::optional<double> gpu_share;
  std::optional<int> parts;
  std::optional<Bytes> gpu_memory;
  std::optional<bool> reorder;
};

struct Settings {
  SolverSettings solver;
  PlacementSettings placement;
};

/// Gives `solver` the tolerances and iteration limits of `from`, which no set-up depends on.
void copy_limits(const SolverSettings& from, SolverSettings& solver);

/// That method with all its defaults.
SolverSettings plain_solver(std::string_view method);

}  // namespace yoke
