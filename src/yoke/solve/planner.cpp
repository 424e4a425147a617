#include "yoke/solve/planner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "yoke/core/host_memory.hpp"
#include "yoke/core/settings_keys.hpp"
#include "yoke/methods/direct/factorisation.hpp"
#include "yoke/methods/multigrid/build.hpp"
#include "yoke/sparse/distribution/transfer.hpp"

namespace yoke {
namespace {

// Up to here factoring takes a fraction of a second, and is the surest.
constexpr Index most_small_rows = 5000;
constexpr GlobalIndex most_small_entries = 300000;
// Larger factors take many minutes, so a long iteration is tried before them.
constexpr double most_cheap_bytes = 2e9;
constexpr GlobalIndex most_basis_values = 3000000;
// What the fill-reducing ordering takes, which tells how large the factors would be.
constexpr double bytes_per_ordered_entry = 100;
// The Jacobian of a compressible flow has at least so many unknowns a node.
constexpr int least_flow_block = 4;
// Block sweeps come first for it, since they need no scalar copy of the blocks. Where they are slow
// multigrid does better, so they are given up early.
constexpr int sweeps_stall_window = 5;
constexpr int most_fill = 2;
// The residual of a body that bends rises a thousandfold at first, while its error falls.
constexpr int bending_stall_window = 200;
// The sizes of an operator's rows are known only roughly, so they help only if they differ widely.
constexpr double least_scaled_contrast = 1e4;
// MINRES plateaus at each negative eigenvalue, so it gets a longer stall window.
constexpr int indefinite_stall_window = 200;

}  // namespace

Planner::Planner(const SolverSettings& wanted, const SystemProfile& profile)
    : wanted_(wanted),
      profile_(profile),
      chooses_method_(wanted.is_automatic()),
      chooses_preconditioner_((chooses_method_ || method_of(wanted).is_krylov()) &&
                              (!wanted.preconditioner || wanted.preconditioner->is_automatic())) {
  if (!chooses_preconditioner_) {
    if (!chooses_method_) {
      candidates_.push_back({wanted_});
      return;
    }
    add(first_krylov_method(), *wanted.preconditioner, false);
    add("gmres", *wanted.preconditioner, false);
  } else if (!profile.problem.has_matrix) {
    const bool symmetric = profile.matrix.symmetric;
    const SolverSettings scaling =
        plain_solver(profile.matrix.contrast() > least_scaled_contrast ? "jacobi" : "none");
    add(symmetric ? "cg" : "bicgstab", scaling, false);
    if (chooses_method_) add(symmetric ? "minres" : "gmres", scaling, false);
  } else {
    if (starts_direct()) add_direct();
    stages_ = {Stage::iterative,    Stage::indefinite,    Stage::incomplete_factors,
               Stage::cheap_direct, Stage::natural_order, Stage::no_stall_limit,
               Stage::costly_direct};
  }
}

std::optional<Candidate> Planner::next(const std::vector<AttemptReport>& failures) {
  while (candidates_.empty() && !stages_.empty()) {
    const Stage stage = stages_.front();
    stages_.pop_front();
    add_stage(stage, failures);
  }
  if (candidates_.empty()) return std::nullopt;
  Candidate candidate = std::move(candidates_.front());
  candidates_.pop_front();
  return candidate;
}

void Planner::add_stage(Stage stage, const std::vector<AttemptReport>& failures) {
  switch (stage) {
    case Stage::iterative:
      return add_iterative();
    case Stage::indefinite:
      if (may_be_indefinite(failures)) add_surrogate();
      return;
    case Stage::incomplete_factors:
      return add_incomplete();
    case Stage::cheap_direct:
      if (may_factor() && !starts_direct()) direct_bytes_ = bytes_to_factor();
      if (direct_bytes_ <= most_cheap_bytes) add_direct();
      return;
    case Stage::natural_order:
      return add_natural_order();
    case Stage::no_stall_limit:
      return add_without_stall_limit(failures);
    case Stage::costly_direct:
      if (direct_bytes_ > most_cheap_bytes && std::isfinite(direct_bytes_)) add_direct();
  }
}

void Planner::add_iterative() {
  const MatrixProfile& matrix = profile_.matrix;
  if (!matrix.symmetric && profile_.problem.matrix.block_rows() >= least_flow_block) {
    add("gmres", plain_solver("point-implicit"));
    candidates_.back().stall_window = sweeps_stall_window;
  }
  SolverSettings first = default_preconditioner(matrix);
  const std::optional<Geometry>& geometry = profile_.problem.geometry;
  if (first.method == "amg" && geometry && profile_.problem.block_size > 1) {
    std::erase(stages_, Stage::indefinite);
    std::erase(stages_, Stage::incomplete_factors);
    return add_for_solid(*geometry);
  }
  if (first.method == "amg" && geometry && geometry->is_advised) {
    add(first_krylov_method(), plain_solver("gmg"));
  }
  if (first.method == "amg" && profile_.problem.edges && matrix.symmetric) {
    SolverSettings edges = plain_solver("auxiliary-space");
    add("cg", edges);
    edges.precision = Precision::double_precision;
    add("cg", edges, false);
    // The other methods are not for a singular system.
    if (profile_.problem.edges->annuls_gradients) return stages_.clear();
  }
  // With no diagonal at all, there is no definite block to build a surrogate on.
  const bool has_diagonal = matrix.positive_diagonals + matrix.negative_diagonals > 0;
  if (first.method == "chebyshev" && has_diagonal) add_surrogate();
  add(first_krylov_method(), first);
  if (first.method == "amg") {
    if (matrix.complex_symmetric) add_surrogate();
    const bool reduced = reduces_precision();
    if (reduced) first.precision = Precision::double_precision;
    if (reduced || (chooses_method_ && !matrix.symmetric)) {
      add(matrix.symmetric ? "cg" : "gmres", first);
    }
  }
}

/// Where the diagonal has one sign, only a failure of CG shows that the matrix is indefinite.
bool Planner::may_be_indefinite(const std::vector<AttemptReport>& failures) const {
  return chooses_method_ && profile_.matrix.may_be_definite() &&
         (failures.empty() || failures.back().reason == Reason::indefinite ||
          failures.back().reason == Reason::setup_failed);
}

void Planner::add_surrogate() {
  if (!chooses_method_ && wanted_.method != "minres") return;
  add("minres", plain_solver("amg"));
  candidates_.back().stall_window = indefinite_stall_window;
}

void Planner::add_incomplete() {
  if (default_preconditioner(profile_.matrix).method != "ilu") add("gmres", plain_solver("ilu"));
}

/// Where multigrid fails on displacements, the body is thin, and then its factors are small.
void Planner::add_for_solid(const Geometry& geometry) {
  SolverSettings cycle = plain_solver(geometry.is_advised ? "gmg" : "amg");
  if (reduces_precision()) {
    if (!geometry.is_slender) {
      add(first_krylov_method(), cycle);
      candidates_.back().stall_window = bending_stall_window / 2;
    }
    cycle.precision = Precision::double_precision;
  }
  add(first_krylov_method(), cycle);
  candidates_.back().stall_window = bending_stall_window;
}

bool Planner::reduces_precision() const {
  return wanted_.precision == Precision::automatic &&
         storage_for(wanted_.precision, profile_.info()) != Storage::full;
}

void Planner::add_direct() {
  // The factors of a matrix that only approximates the system do not solve it.
  if (chooses_method_ && !profile_.problem.function) {
    candidates_.push_back({wanted_, true});
    candidates_.back().settings.method = "direct";
    candidates_.back().settings.preconditioner = nullptr;
  }
  add("gmres", plain_solver("direct"));
}

/// ILU in a multicolour order cuts the paths along which a flow carries an error, and ILU in the
/// user's order seldom does.
void Planner::add_natural_order() {
  if (profile_.matrix.symmetric || profile_.relaxed_block_size() == 1) return;
  SolverSettings factors = plain_solver("ilu");
  factors.ordering = Ordering::natural;
  for (int fill = 0; fill <= most_fill; ++fill) {
    factors.fill = fill;
    add("gmres", factors);
    Candidate& candidate = candidates_.back();
    if (!candidate.settings.restart) candidate.settings.restart = long_restart();
    candidate.stall_window = std::max(usual_stall_window, long_restart() / 2);
    if (candidate.settings.preconditioner->fill != fill) return;  // The user has fixed it.
  }
}

/// Restarts are why GMRES stalls, and on a small system a long basis costs little.
int Planner::long_restart() const {
  const GlobalIndex affordable = most_basis_values / profile_.problem.matrix.scalar_rows()->total();
  return static_cast<int>(std::clamp<GlobalIndex>(affordable, 30, 300));
}

/// The attempt that was only slow and has the best prospects gets all the time that it needs.
void Planner::add_without_stall_limit(const std::vector<AttemptReport>& failures) {
  const AttemptReport* best = nullptr;
  bool indefinite = !profile_.matrix.may_be_definite();
  for (const AttemptReport& failure : failures) {
    const auto& preconditioner = failure.solver.preconditioner;
    if (!preconditioner || preconditioner->method == "direct") continue;
    // On a definite matrix CG cannot fail, however its residual wanders.
    const bool sure = failure.solver.method == "cg" && method_of(*preconditioner).is_multigrid;
    const bool was_slow =
        failure.reason == Reason::stagnation || failure.reason == Reason::inaccurate;
    if (sure) indefinite = !was_slow;
    if (!was_slow) continue;
    const bool best_is_sure = best != nullptr && !indefinite && best->solver.method == "cg";
    if (sure || best == nullptr || (!best_is_sure && failure.residual < best->residual))
      best = &failure;
  }
  const bool surrogate_is_best = best != nullptr && best->solver.method == "minres";
  if (chooses_method_ && profile_.matrix.symmetric && indefinite && !surrogate_is_best) {
    SolverSettings row_sums = plain_solver("chebyshev");
    row_sums.degree = 1;
    add("minres", row_sums, false);
  } else if (best != nullptr) {
    SolverSettings solver = best->solver;
    if (solver.method == "gmres" && !solver.restart) solver.restart = long_restart();
    candidates_.push_back({std::move(solver), false});
  }
}

void Planner::add(std::string_view method, const SolverSettings& preconditioner,
                  bool is_tentative) {
  SolverSettings outer = wanted_;
  if (chooses_method_) outer.method = method;
  SolverSettings inner = preconditioner;
  if (chooses_preconditioner_) {
    // Keys given beside `auto` are meant for what it chooses.
    const SolverSettings& given = wanted_.preconditioner ? *wanted_.preconditioner : wanted_;
    if (wanted_.preconditioner) inner = given;
    inner.method = preconditioner.method;
    if (inner.precision == Precision::automatic) inner.precision = preconditioner.precision;
    for (const std::string_view key : method_of(inner).keys) {
      copy_key(key, has_key(given, key) ? given : preconditioner, inner);
    }
  }
  outer.preconditioner = std::make_shared<SolverSettings>(std::move(inner));
  candidates_.push_back({std::move(outer), is_tentative});
}

bool Planner::may_factor() const {
  return wanted_.allow_direct.value_or(true) &&
         (!wanted_.preconditioner || wanted_.preconditioner->allow_direct.value_or(true));
}

/// The first rank would factor, so its memory decides.
double Planner::bytes_to_factor() const {
  const Matrix<double>& a = profile_.problem.matrix;
  Ranks& ranks = a.rows()->ranks();
  const double room = ranks.sum(ranks.is_first() ? 0.5 * host_memory_bytes() : 0);
  if (bytes_per_ordered_entry * a.scalar_entries() > room) return HUGE_VAL;
  const HostMatrix whole = download(profile_.scalars());
  const double bytes = ranks.max(
      ranks.is_first() ? factorisation_bytes(whole, profile_.matrix.may_be_definite()) : 0);
  return bytes <= room ? bytes : HUGE_VAL;
}

bool Planner::starts_direct() const {
  return chooses_method_ && chooses_preconditioner_ && may_factor() && !profile_.problem.geometry &&
         !profile_.problem.edges &&
         profile_.problem.matrix.scalar_rows()->total() <= most_small_rows &&
         profile_.problem.matrix.scalar_entries() <= most_small_entries;
}

std::string_view Planner::first_krylov_method() const {
  const MatrixProfile& matrix = profile_.matrix;
  if (matrix.symmetric) return matrix.may_be_definite() ? "cg" : "minres";
  return matrix.zero_diagonals == 0 ? "bicgstab" : "gmres";
}

std::string Planner::grounds() const {
  if (!chooses_method_ && !chooses_preconditioner_) return "";
  const MatrixProfile& matrix = profile_.matrix;
  if (!profile_.problem.has_matrix) {
    return fmt::format("the operator is {}symmetric, and has no matrix",
                       matrix.symmetric ? "" : "not ");
  }
  const char* diagonal = matrix.zero_diagonals > 0         ? "zeros on the diagonal"
                         : !matrix.diagonal_has_one_sign() ? "a diagonal of mixed sign"
                         : matrix.positive_diagonals > 0   ? "a positive diagonal"
                                                           : "a negative diagonal";
  std::string text =
      fmt::format("the matrix is {}{}symmetric, with {}", starts_direct() ? "small and " : "",
                  matrix.symmetric           ? ""
                  : matrix.complex_symmetric ? "complex "
                                             : "not ",
                  diagonal);
  const int block_size =
      matrix.symmetric ? profile_.problem.block_size : profile_.relaxed_block_size();
  if (block_size > 1) text += fmt::format(", {0}x{0} blocks", block_size);
  if (profile_.problem.geometry && profile_.problem.geometry->is_advised)
    text += block_size > 1 ? ", and its mesh gives coarser levels" : ", and its mesh is refined";
  if (profile_.problem.edges) text += ", and its unknowns are on edges";
  if (matrix.annuls_constants) {
    text += ", constants in its null space";
  } else if (matrix.bodies.count > 0) {
    text += ", and parts that float";
  }
  return text;
}

}  // namespace yoke
