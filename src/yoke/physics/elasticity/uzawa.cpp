#include "yoke/physics/elasticity/uzawa.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "yoke/parts/stopwatch.hpp"

namespace yoke {
namespace {

using Values = Vector<double>;

constexpr double default_tolerance = 1e-8;
// Thin bodies end at the limit of rounding, and their pressure may stall there up to this mismatch.
constexpr double most_stalled_mismatch = 1e-6;
// Each round aims no further, so that its solves may be rough.
constexpr double reduction_a_round = 1e-4;
constexpr int most_steps_a_round = 300;
constexpr double reduction_of_mass_solve = 0.03;

/// Flexible conjugate gradients, on the pressure's Schur complement and on its mass matrix. The
/// library's flexible CG cannot stand in for it: here a product is a whole solve, which may fail
/// and gets a looser tolerance as the residual falls, the displacement must follow each step, and
/// the residual is measured in the preconditioner's norm.
struct Descent {
  std::function<Values(const Values& residual)> precondition;
  /// Empty if it failed. `left` is the share of the residual that may stay.
  std::function<Values(const Values& direction, double left)> multiply;
  /// Follows each product.
  std::function<void(double length, const Values& direction)> step;

  void run(Values residual, double reduction) const {
    Values direction = precondition(residual);
    double square = dot_to_host(residual, direction);
    const double goal = reduction * reduction * square;
    for (int k = 0; k < most_steps_a_round && square > goal; ++k) {
      const Values product = multiply(direction, std::sqrt(goal / square));
      const double curvature = product.empty() ? 0 : dot_to_host(direction, product);
      if (!(curvature > 0)) return;
      const double length = dot_to_host(residual, direction) / curvature;
      step(length, direction);
      combine(residual, {residual, -length * product});
      const Values next = precondition(residual);
      square = dot_to_host(residual, next);
      combine(direction, {next, -dot_to_host(next, product) / curvature * direction});
    }
  }
};

class Uzawa {
 public:
  Uzawa(ElasticSystem& system, AutoSolver& linear_solver, const SolverSettings& wanted,
        Report& report)
      : system_(system),
        pressure_(*system.pressure()),
        linear_solver_(linear_solver),
        wanted_(wanted),
        report_(report),
        inverse_diagonal_(pressure_.inverse_diagonal_of_mass()) {}

  Values run() {
    const double tolerance = relative_tolerance().value_or(default_tolerance);
    // The first round changes the forces, so it need not balance them further than it aims itself.
    bool is_first = tolerance < reduction_a_round && !wanted_.reduction && !wanted_.iterations;
    for (double last_size = HUGE_VAL;; is_first = false) {
      const double work = balance_forces(is_first ? rough_limits(reduction_a_round) : wanted_);
      if (report_.status == Status::not_converged) break;
      Values whole(displacement_.layout());
      combine(whole, {displacement_, system_.fixed_values()});
      Values mismatch = pressure_.mismatch(whole);
      // Both are roots of energies.
      const double size = std::sqrt(dot_to_host(mismatch, over_mass(mismatch)));
      const Values& p = pressure_.values();
      const double scale = std::sqrt(work + dot_to_host(p, pressure_.mass(p)));
      if (size <= tolerance * scale) {
        if (is_first) continue;
        break;
      }
      if (!is_rough_ && !(size < last_size / 2)) {
        note_stall(size / scale);
        break;
      }
      // Between soft and stiff materials, a small residual can hide a large error.
      is_rough_ = is_rough_ && size < last_size / 10;
      if (!is_first) last_size = size;
      descend(std::move(mismatch), std::max(reduction_a_round, 0.3 * tolerance * scale / size));
    }
    report_.iterations = iterations_;
    report_.setup_seconds = setup_seconds_;
    report_.solve_seconds = watch_.lap(*displacement_.layout()) - setup_seconds_;
    if (first_) {
      report_.choice = std::move(first_->choice);
      report_.levels = std::move(first_->levels);
      report_.history = std::move(first_->history);
      report_.initial_residual = first_->initial_residual;
      report_.kept = first_->kept;
    }
    report_.attempts = std::move(attempts_);
    return std::move(displacement_);
  }

 private:
  /// An absolute one is for forces, and says nothing of the pressure.
  [[nodiscard]] std::optional<double> relative_tolerance() const {
    return wanted_.rtol > 0 ? wanted_.rtol : std::nullopt;
  }

  [[nodiscard]] SolverSettings rough_limits(double tolerance) const {
    SolverSettings limits = wanted_;
    limits.rtol = tolerance;
    limits.error_tolerance = 1;  // The next round measures what is left.
    return limits;
  }

  Values solve(const Columns& rhs, const Columns& guess, const SolverSettings& limits,
               Report& report) {
    linear_solver_.set_limits(limits);
    Values x = std::move(linear_solver_.solve({rhs, guess}, report)[0]);
    system_.clear_fixed(x);
    iterations_ += report.iterations;
    setup_seconds_ += report.setup_seconds;
    if (!first_ || !report.attempts.empty()) first_ = report;
    std::ranges::copy(report.attempts, std::back_inserter(attempts_));
    return x;
  }

  /// With the present pressure. Returns the work of the forces.
  double balance_forces(const SolverSettings& limits) {
    Columns rhs;
    rhs.push_back(system_.right_side());
    Columns guess;
    // A reduction would count from the guess, and so ask for more in each round.
    if (!displacement_.empty() && !wanted_.reduction) guess.push_back(std::move(displacement_));
    displacement_ = solve(rhs, guess, limits, report_);
    return std::fabs(dot_to_host(displacement_, rhs[0]));
  }

  [[nodiscard]] Values over_mass(const Values& b) const {
    Values x(b.layout());
    fill(x, 0);
    Values residual(b.layout());
    combine(residual, {b});
    const auto jacobi = [&](const Values& r) {
      Values z(r.layout());
      apply_diagonal(inverse_diagonal_, 1, r, z);
      return z;
    };
    const Descent descent{jacobi, [&](const Values& d, double) { return pressure_.mass(d); },
                          [&](double length, const Values& d) {
                            combine(x, {x, length * d});
                          }};
    descent.run(std::move(residual), reduction_of_mass_solve);
    return x;
  }

  /// The displacement follows each step, so the mismatch stays true however rough the solves are.
  /// They get rougher as the steps get smaller: Simoncini and Szyld, "Theory of inexact Krylov
  /// subspace methods and applications to scientific computing".
  void descend(Values mismatch, double reduction) {
    Values yield;
    const auto multiply = [&](const Values& direction, double left) {
      SolverSettings limits = is_rough_ ? rough_limits(std::min(left, 0.03)) : wanted_;
      if (!is_rough_) limits.rtol = relative_tolerance();
      limits.atol = limits.reduction = std::nullopt;
      Columns rhs;
      system_.clear_fixed(rhs.emplace_back(pressure_.push(direction)));
      Report report;
      yield = solve(rhs, {}, limits, report);
      if (report.status == Status::not_converged) return Values();
      return pressure_.response(yield, direction);
    };
    const auto step = [&](double length, const Values& direction) {
      combine(pressure_.values(), {pressure_.values(), length * direction});
      combine(displacement_, {displacement_, -length * yield});
    };
    Descent{[&](const Values& r) { return over_mass(r); }, multiply, step}.run(std::move(mismatch),
                                                                               reduction);
  }

  void note_stall(double mismatch) {
    const std::string message = fmt::format(
        "the pressure of the nearly incompressible material stalled at a relative residual of "
        "{:.1e}",
        mismatch);
    if (report_.status == Status::unchecked) return;
    if (!relative_tolerance() && mismatch <= most_stalled_mismatch) {
      report_.reason = Reason::rounding_limit;
      report_.warnings.push_back(message);
      return;
    }
    report_.status = Status::not_converged;
    report_.reason = Reason::stagnation;
    report_.message = message;
    report_.residual = mismatch;
  }

  ElasticSystem& system_;
  ElasticPressure& pressure_;
  AutoSolver& linear_solver_;
  const SolverSettings& wanted_;
  Report& report_;
  Stopwatch watch_;
  Values inverse_diagonal_;
  Values displacement_;
  bool is_rough_ = true;
  std::optional<Report> first_;  // The first solve with the solver that is kept.
  // Of all solves.
  int iterations_ = 0;
  double setup_seconds_ = 0;
  std::vector<AttemptReport> attempts_;
};

}  // namespace

Vector<double> solve_with_pressure(ElasticSystem& system, AutoSolver& linear_solver,
                                   const SolverSettings& wanted, Report& report) {
  return Uzawa(system, linear_solver, wanted, report).run();
}

}  // namespace yoke
