#include "yoke/solve/planning/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "yoke/core/column_pages.hpp"
#include "yoke/core/settings_keys.hpp"
#include "yoke/methods/multigrid/build.hpp"
#include "yoke/solve/planning/quick_factors.hpp"
#include "yoke/solve/planning/wave_forecast.hpp"

namespace yoke {
namespace {

// Up to here a direct solve is the surest, and is taken unless its factors would fill up.
constexpr Index most_small_rows = 5000;
constexpr GlobalIndex most_small_entries = 300000;
constexpr double small_direct_seconds = 0.05;
// The part of an iteration's expected time that may go into an ordering that is then not used.
constexpr double spare_share = 0.15;
// A forecast on a plateau is infinite. So a method is left only once it has run for this part of
// the time of the direct solve, and CG, which is sure to get there, for longer.
constexpr double least_trial_share = 0.05;
constexpr double least_trial_share_of_cg = 0.125;

// The iterations that are usual, by the kind of system and the method.
constexpr double few_iterations = 20;
constexpr double some_iterations = 50;
constexpr double many_iterations = 150;
constexpr double slow_iterations = 1000;
constexpr double hopeless_iterations = 30000;
// With more, Jacobi's iterations cost more than multigrid and its set-up.
constexpr int worthwhile_jacobi_products = 60;
// With more, rounding may be what holds multigrid back, and double precision is worth a set-up.
constexpr int worthwhile_reduced_iterations = 400;

constexpr GlobalIndex most_basis_values = 3000000;
constexpr int most_fill = 2;
// Where block sweeps are slow multigrid does better, so they are given up early.
constexpr int sweeps_stall_window = 5;
// CG in double is sure to converge, and plateaus while it finds each way in which a body bends.
constexpr int sure_stall_window = 200;
// MINRES plateaus at each negative eigenvalue, so it gets a longer stall window.
constexpr int indefinite_stall_window = 200;
constexpr int split_stall_window = 100;
// The sizes of an operator's rows are known only roughly, so they help only if they differ widely.
constexpr double least_scaled_contrast = 1e4;

double multigrid_iterations(SystemKind kind, const SystemProfile& profile) {
  if (kind == SystemKind::diffusion || kind == SystemKind::dominant) return few_iterations;
  if (kind == SystemKind::wave) return hopeless_iterations;
  // Constants are a mode of high-order elements, but not of a shell, whose rows' sums show that.
  const bool has_modes = profile.problem.block_size > 1 || profile.matrix.mean_shift < 0.02;
  const bool suits = kind == SystemKind::solid || (kind == SystemKind::definite && has_modes);
  return suits ? some_iterations : many_iterations;
}

}  // namespace

Planner::Planner(const SolverSettings& wanted, const SystemProfile& profile, Demand demand)
    : wanted_(wanted),
      profile_(profile),
      demand_(demand),
      chooses_method_(wanted.is_automatic()),
      chooses_preconditioner_((chooses_method_ || method_of(wanted).is_krylov()) &&
                              (!wanted.preconditioner || wanted.preconditioner->is_automatic())) {
  const auto add_last = [&](std::string_view method, const SolverSettings& preconditioner) {
    add(method, preconditioner, 0).is_tentative = false;
  };
  if (!chooses_preconditioner_) {
    if (!chooses_method_) {
      candidates_.push_back({wanted_});
      return;
    }
    // The caller's need not be symmetric or linear, and then only flexible GMRES is sure.
    if (wanted.preconditioner->method != "cpr") {
      add(first_krylov_method(), *wanted.preconditioner, 0).is_tentative =
          method_of(*wanted.preconditioner).is_callers;
    }
    add_last("gmres", *wanted.preconditioner);
  } else if (!profile.problem.has_matrix) {
    const bool symmetric = profile.matrix.symmetric;
    const SolverSettings scaling =
        plain_solver(profile.matrix.contrast() > least_scaled_contrast ? "jacobi" : "none");
    add_last(symmetric ? "cg" : "bicgstab", scaling);
    if (chooses_method_) add_last(symmetric ? "minres" : "gmres", scaling);
  } else {
    stages_ = {Stage::by_kind,       Stage::multigrid,
               Stage::indefinite,    Stage::incomplete_factors,
               Stage::natural_order, Stage::no_stall_limit};
  }
}

std::optional<Candidate> Planner::next(const std::vector<AttemptReport>& failures) {
  has_left_ = false;
  if (!has_begun_ && chooses_method_ && may_factor() && !demand_.is_preconditioner &&
      !wanted_.iterations && are_factors_quickest(profile_)) {
    put_direct_first();
  }
  while (candidates_.empty() && !stages_.empty()) {
    const Stage stage = stages_.front();
    stages_.pop_front();
    add_stage(stage, failures);
  }
  if (is_time_to_factor(!std::exchange(has_begun_, true))) put_direct_first();
  if (candidates_.empty()) return std::nullopt;
  Candidate candidate = std::move(candidates_.front());
  candidates_.pop_front();
  return candidate;
}

bool Planner::is_time_to_factor(bool is_first) {
  if (!may_factor()) return false;
  FactorForecast& factors = profile_.factor_forecast;
  if (has_left_for_direct_) return true;
  if (candidates_.empty()) return factors.fits(profile_);
  const Candidate& rival = candidates_.front();
  const IterationCost cost = cost_of(rival.settings, profile_.problem.matrix);
  const double seconds =
      cost.setup_seconds + work_factor() * rival.expected_iterations * cost.seconds_each;
  if (is_first) {
    // Who names a Krylov method expects an iteration. Factors of an indefinite matrix are no
    // preconditioner for MINRES.
    const bool needs_definite = demand_.is_preconditioner && profile_.matrix.symmetric &&
                                (!profile_.matrix.may_be_definite() || kind() == SystemKind::wave);
    if (!chooses_method_ || (!is_small() && (needs_definite || wanted_.iterations))) return false;
  }
  const double allowed = is_small() ? std::max(seconds, small_direct_seconds) : seconds;
  return factors.takes_at_most(profile_, allowed, spare_share * seconds);
}

Review Planner::review_of(const Candidate& candidate) {
  if (!chooses_preconditioner_ || wanted_.iterations ||
      method_of(preconditioner_or_self(candidate.settings)).is_direct) {
    return {};
  }
  const IterationCost cost = cost_of(candidate.settings, profile_.problem.matrix);
  const double trial_share =
      candidate.settings.method == "cg" ? least_trial_share_of_cg : least_trial_share;
  return [=, this,
          worthwhile = candidate.worthwhile_iterations](const ConvergenceForecast& forecast) {
    if (has_left_) return false;
    has_left_ = worthwhile && forecast.remaining() > *worthwhile &&
                forecast.iterations() >= least_trial_share_of_cg * *worthwhile;
    if (!has_left_ && may_factor()) {
      const double spent = cost.setup_seconds + forecast.iterations() * cost.seconds_each;
      const double remaining = demand_.columns * forecast.remaining() * cost.seconds_each;
      has_left_ = has_left_for_direct_ =
          profile_.factor_forecast.takes_at_most(profile_, std::min(remaining, spent / trial_share),
                                                 std::min(spent, spare_share * remaining));
    }
    return !has_left_;
  };
}

void Planner::add_stage(Stage stage, const std::vector<AttemptReport>& failures) {
  switch (stage) {
    case Stage::by_kind:
      return add_by_kind();
    case Stage::multigrid:
      return add_multigrid();
    case Stage::indefinite:
      if (may_be_indefinite(failures)) add_surrogate();
      return;
    case Stage::incomplete_factors:
      return add_incomplete();
    case Stage::natural_order:
      return add_natural_order();
    case Stage::no_stall_limit:
      return add_without_stall_limit(failures);
  }
}

/// The methods that suit only one kind of system.
void Planner::add_by_kind() {
  const MatrixProfile& matrix = profile_.matrix;
  switch (kind()) {
    case SystemKind::dominant:
      // Neither the user's own Krylov method nor a tight budget would let it be given up.
      if (demand_.is_preconditioner || wanted_.iterations ||
          (wanted_.max_iterations && *wanted_.max_iterations < 2 * worthwhile_jacobi_products)) {
        return;
      }
      add(matrix.symmetric ? first_krylov_method() : "bicgstab", plain_solver("jacobi"),
          few_iterations)
          .worthwhile_iterations = worthwhile_jacobi_products / (matrix.symmetric ? 1 : 2);
      return;
    case SystemKind::edges:
      if (const bool is_complex = profile_.problem.edges->is_complex;
          is_complex || matrix.may_be_definite()) {
        const char* method = is_complex ? "gmres" : "cg";
        SolverSettings edges = plain_solver("auxiliary-space");
        add(method, edges, few_iterations);
        edges.precision = Precision::double_precision;
        add(method, edges, few_iterations).is_tentative = false;
        // The other methods are not for a singular system.
        if (profile_.problem.edges->annuls_gradients) return stages_.clear();
        // A negative mass term makes it indefinite.
        if (!is_complex && chooses_method_) add("gmres", edges, some_iterations);
      }
      return;
    case SystemKind::wave:
      return add_surrogate();
    case SystemKind::flow_jacobian:
      add("gmres", plain_solver("point-implicit"), few_iterations, sweeps_stall_window);
      return;
    case SystemKind::reservoir:
      add("gmres", plain_solver("cpr"), some_iterations);
      return;
    case SystemKind::stokes:
    case SystemKind::darcy:
      return add_field_split("bicgstab", few_iterations);
    case SystemKind::navier_stokes:
      return add_field_split("bicgstab", some_iterations);
    case SystemKind::multipliers:
      return add_field_split("gmres", some_iterations);
    case SystemKind::bordered:
      return add_field_split(matrix.may_be_definite() ? "cg" : "gmres",
                             matrix.looks_like_diffusion() ? few_iterations / 2 : some_iterations);
    default:
      return;
  }
}

void Planner::add_field_split(std::string_view method, double expected_iterations) {
  const bool needs_definite = demand_.is_preconditioner && profile_.matrix.symmetric;
  add(needs_definite ? first_krylov_method() : method, plain_solver("fieldsplit"),
      expected_iterations, split_stall_window);
  if (chooses_method_ && !needs_definite && method == "bicgstab") {
    Candidate& steadier =
        add("gmres", plain_solver("fieldsplit"), 4 * expected_iterations, split_stall_window);
    if (!steadier.settings.restart) steadier.settings.restart = long_restart();
  }
}

void Planner::add_multigrid() {
  const MatrixProfile& matrix = profile_.matrix;
  SolverSettings first = default_preconditioner(matrix);
  const std::optional<Geometry>& geometry = profile_.problem.geometry;
  if (first.method == "amg" && geometry && profile_.problem.block_size > 1) {
    std::erase(stages_, Stage::indefinite);
    std::erase(stages_, Stage::incomplete_factors);
    return add_for_solid(*geometry);
  }
  if (first.method != "amg") {
    // With no diagonal at all, there is no definite block to build a surrogate on.
    const bool has_diagonal = matrix.positive_diagonals + matrix.negative_diagonals > 0;
    if (matrix.symmetric && has_diagonal) add_surrogate();
    add(first_krylov_method(), first, hopeless_iterations);
    return;
  }
  const double expected = multigrid_iterations(kind(), profile_);
  const std::string_view method = first_krylov_method();
  if (geometry && geometry->is_advised) add(method, plain_solver("gmg"), expected);
  const bool reduced = reduces_precision();
  const int last_window = matrix.symmetric ? sure_stall_window : usual_stall_window;
  add(method, first, matrix.symmetric ? expected : expected / 2,
      reduced ? usual_stall_window : last_window);
  if (reduced) candidates_.back().worthwhile_iterations = worthwhile_reduced_iterations;
  if (matrix.complex_symmetric) add_surrogate();
  if (reduced) first.precision = Precision::double_precision;
  if (reduced || (chooses_method_ && !matrix.symmetric)) {
    add(matrix.symmetric ? "cg" : "gmres", first, 3 * std::max(expected, some_iterations),
        last_window);
  }
}

/// Where the diagonal has one sign, only a failure of CG shows that the matrix is indefinite.
bool Planner::may_be_indefinite(const std::vector<AttemptReport>& failures) const {
  return chooses_method_ && profile_.matrix.may_be_definite() &&
         (failures.empty() || failures.back().reason == Reason::indefinite ||
          failures.back().reason == Reason::setup_failed);
}

void Planner::add_surrogate() {
  if ((!chooses_method_ && wanted_.method != "minres") || std::exchange(has_tried_surrogate_, true))
    return;
  const double expected = kind() == SystemKind::wave          ? wave_iterations(profile_)
                          : kind() == SystemKind::constrained ? hopeless_iterations
                                                              : slow_iterations;
  add("minres", plain_solver("amg"), expected, indefinite_stall_window);
}

void Planner::add_incomplete() {
  if (default_preconditioner(profile_.matrix).method == "ilu") return;
  add("gmres", plain_solver("ilu"), slow_iterations);
}

void Planner::add_for_solid(const Geometry& geometry) {
  SolverSettings cycle = plain_solver(geometry.is_advised ? "gmg" : "amg");
  if (reduces_precision()) {
    if (!geometry.is_slender)
      add(first_krylov_method(), cycle, few_iterations, sure_stall_window / 2);
    cycle.precision = Precision::double_precision;
  }
  add(first_krylov_method(), cycle,
      geometry.is_slender || !candidates_.empty() ? many_iterations : few_iterations,
      sure_stall_window);
}

bool Planner::reduces_precision() const {
  return wanted_.precision == Precision::automatic &&
         storage_for(wanted_.precision, profile_.info()) != Storage::full;
}

void Planner::put_direct_first() {
  has_tried_direct_ = true;
  candidates_.push_front({with_wanted_keys("gmres", plain_solver("direct")), true});
  // The factors of a matrix that only approximates the system do not solve it.
  if (chooses_method_ && !profile_.problem.function) {
    Candidate& alone = candidates_.emplace_front(Candidate{wanted_, true});
    alone.settings.method = "direct";
    alone.settings.preconditioner = nullptr;
  }
}

/// ILU in a multicolour order cuts the paths along which a flow carries an error, and ILU in the
/// user's order seldom does.
void Planner::add_natural_order() {
  if (profile_.matrix.symmetric || profile_.relaxed_block_size() == 1) return;
  SolverSettings factors = plain_solver("ilu");
  factors.ordering = Ordering::natural;
  for (int fill = 0; fill <= most_fill; ++fill) {
    factors.fill = fill;
    Candidate& candidate = add("gmres", factors, slow_iterations);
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
    add("minres", row_sums, hopeless_iterations).is_tentative = false;
  } else if (best != nullptr) {
    SolverSettings solver = best->solver;
    if (solver.method == "gmres" && !solver.restart) solver.restart = long_restart();
    candidates_.push_back(
        {.settings = std::move(solver), .expected_iterations = 3 * slow_iterations});
  }
}

Candidate& Planner::add(std::string_view method, const SolverSettings& preconditioner,
                        double expected_iterations, int stall_window) {
  return candidates_.emplace_back(
      Candidate{with_wanted_keys(method, preconditioner), true, stall_window, expected_iterations});
}

SolverSettings Planner::with_wanted_keys(std::string_view method,
                                         const SolverSettings& preconditioner) const {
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
  return outer;
}

bool Planner::may_factor() const {
  const DeviceProblem& problem = profile_.problem;
  const bool has_small_numbers = problem.matrix.scalar_rows()->total() <= most_unpaged_columns;
  return chooses_preconditioner_ && problem.has_matrix && has_small_numbers && !has_tried_direct_ &&
         !(problem.edges && problem.edges->annuls_gradients) &&
         wanted_.allow_direct.value_or(true) &&
         (!wanted_.preconditioner || wanted_.preconditioner->allow_direct.value_or(true));
}

bool Planner::is_small() const {
  const DeviceProblem& problem = profile_.problem;
  return !problem.geometry && !problem.edges &&
         problem.matrix.scalar_rows()->total() <= most_small_rows &&
         problem.matrix.scalar_entries() <= most_small_entries;
}

/// How many times the iterations for one column and eight digits are wanted.
double Planner::work_factor() const {
  const double reduction = std::max(wanted_.rtol.value_or(1e-8), wanted_.reduction.value_or(0));
  const double digits = std::clamp(-std::log10(reduction), 2.0, 12.0);
  return digits / 8 * std::max(1.0, demand_.columns / 2.0);
}

SystemKind Planner::kind() {
  if (!kind_) kind_ = recognise(profile_);
  return *kind_;
}

std::string_view Planner::first_krylov_method() const {
  const MatrixProfile& matrix = profile_.matrix;
  if (matrix.symmetric) return matrix.may_be_definite() ? "cg" : "minres";
  return matrix.lacks_diagonal() ? "gmres" : "bicgstab";
}

std::string Planner::grounds() {
  if (!chooses_method_ && !chooses_preconditioner_) return "";
  if (!profile_.problem.has_matrix) {
    return fmt::format("the operator is {}symmetric, and has no matrix",
                       profile_.matrix.symmetric ? "" : "not ");
  }
  const bool says_small = is_small() && has_tried_direct_;
  const bool had_no_rival = has_tried_direct_ && !kind_;
  return fmt::format("the matrix is {}{}",
                     says_small     ? "small and "
                     : had_no_rival ? "banded and "
                                    : "",
                     describe(profile_, had_no_rival ? SystemKind::general : kind()));
}

std::string Planner::diagnosis() {
  if (!chooses_preconditioner_ || !profile_.problem.has_matrix) return "";
  std::string text = grounds();
  if (const std::string advice = advice_for(profile_, kind()); !advice.empty())
    text += "; " + advice;
  if (may_factor()) {
    text += fmt::format("; a direct solve would need about {:.1f} GiB, so try more memory or ranks",
                        profile_.factor_forecast.bytes() / 0x1p30);
  } else if (!has_tried_direct_ && !profile_.problem.edges &&
             profile_.problem.matrix.scalar_rows()->total() <= most_unpaged_columns) {
    text += "; a direct solve may succeed, but allow_direct is false";
  }
  return text;
}

}  // namespace yoke
