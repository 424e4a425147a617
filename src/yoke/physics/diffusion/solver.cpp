#include "yoke/physics/diffusion/solver.hpp"

#include <fmt/format.h>

#include "yoke/fem/transfer.hpp"
#include "yoke/physics/case/results.hpp"

namespace yoke {
namespace {

Columns column_of(Vector<double> x) {
  Columns columns;
  columns.push_back(std::move(x));
  return columns;
}

}  // namespace

DiffusionSolver::DiffusionSolver(const Case& given, const DiffusionModel& model,
                                 const Workspace& workspace, const OnProgress& on_progress)
    : given_(given),
      model_(model),
      workspace_(workspace),
      on_progress_(on_progress),
      system_(model, workspace.space),
      levels_(given, model, workspace.space, system_),
      bounds_(model, workspace.space) {
  problem_.placer = workspace.placer;
  problem_.is_diffusion = true;
  problem_.may_be_updated = given.time && model.matrix_changes;
}

void DiffusionSolver::follow(DiffusionSystem::Change change) {
  if (change == DiffusionSystem::Change::none) return;
  Vector<double> for_levels = levels_.tie();
  Outcome& outcome = workspace_.outcome;
  outcome.assembly_seconds += watch_.lap(*workspace_.space.rows());
  if (!problem_.geometry) {
    problem_.matrix = system_.matrix();
    problem_.geometry = geometry_below(workspace_.space);
    if (model_.is_rough) problem_.geometry->is_advised = false;
    outcome.report.setup_seconds += watch_.lap();
  }
  if (change == DiffusionSystem::Change::drift) {
    linear_solver_->follow(Reuse::automatic);
  } else {
    solution_.clear();
    linear_solver_.emplace(problem_, given_.settings.solver, on_progress_);
  }
  watch_.lap();
  if (!for_levels.empty())
    levels_.set_response(solve_for(column_of(std::move(for_levels)), {}, false));
}

Vector<double> DiffusionSolver::solve_for(const Columns& rhs, const Columns& guess, bool is_main) {
  Outcome& outcome = workspace_.outcome;
  outcome.assembly_seconds += watch_.lap(*workspace_.space.rows());
  Report report;
  Vector<double> x = std::move(linear_solver_->solve({rhs, guess}, report)[0]);
  watch_.lap();
  outcome.report.setup_seconds = report.setup_seconds += outcome.report.setup_seconds;
  outcome.report.solve_seconds = report.solve_seconds += outcome.report.solve_seconds;
  const bool fails = report.status == Status::not_converged;
  if (fails && given_.time)
    report.message = fmt::format("at t = {:g}: {}", system_.time(), report.message);
  if ((is_main || fails) && !has_failed_) outcome.report = std::move(report);
  has_failed_ = has_failed_ || fails;
  system_.constraints().clear_fixed(x);
  return x;
}

/// The last stage's solution, in the multiple whose right-hand side is nearest to this one.
void DiffusionSolver::prepare_guess(Vector<double>& b) {
  // The far tail of a pulse would underflow in the solver.
  if (largest_size(b) < 1e-140) fill(b, 0);
  if (solution_.empty()) return;
  const double square = dot_to_host(rhs_[0], rhs_[0]);
  const double multiple = dot_to_host(rhs_[0], b) / square;
  if (std::isfinite(multiple)) return combine(solution_[0], {multiple * solution_[0]});
  solution_.clear();
}

bool DiffusionSolver::solve(double time, double rate, const Vector<double>& past) {
  const LayoutPtr& rows = workspace_.space.rows();
  if (!past.empty()) combine(scratch(past_, rows), {past});
  follow(system_.advance_to(time, rate));
  bounds_.admit(system_);
  field_ = system_.start_from(past_);
  Vector<double> b = system_.right_side(field_, past_);
  levels_.check_balance(b);
  std::vector<double> levels = levels_.take_out(b);
  if (rate > 0) prepare_guess(b);
  rhs_ = column_of(std::move(b));
  solution_ = column_of(solve_for(rhs_, solution_, true));

  Vector<double> change(rows);
  combine(change, {solution_[0]});
  levels_.put_back(std::move(levels), change);
  combine(field_, {field_, change});
  excess_ = is_bounded() && (rate > 0 || system_.can_lump()) ? bounds_.excess(field_, past_) : 0;
  return !has_failed_;
}

bool DiffusionSolver::solve_within_bounds(double time, double rate, const Vector<double>& past) {
  while (solve(time, rate, past)) {
    if (excess_ <= slight_excess || !system_.can_lump()) return true;
    system_.lump();
  }
  return false;
}

Vector<double> DiffusionSolver::damped(const Vector<double>& disturbance) {
  Columns rhs = column_of(system_.inertia_times(disturbance));
  std::vector<double> levels = levels_.take_out(rhs[0]);
  Vector<double> x = solve_for(rhs, {}, false);
  levels_.put_back(std::move(levels), x);
  return has_failed_ ? Vector<double>() : std::move(x);
}

/// A fixed number of iterations need not reach the solution, and a floating body has no true level.
bool DiffusionSolver::is_bounded() const {
  return workspace_.outcome.report.status == Status::converged && !levels_.has_floating_body();
}

void DiffusionSolver::finish() {
  linear_solver_.reset();
  Report& report = workspace_.outcome.report;
  report.entries = system_.matrix().entries();
  system_.loads().add_warnings(report.warnings);
  levels_.add_warnings(report.warnings);
}

void DiffusionSolver::add_last_system() const {
  Vector<double> b(field_.layout());
  Vector<double> rest(field_.layout());
  combine(b, {rhs_[0]});
  combine(rest, {field_, -1 * solution_[0]});
  add_system(system_.matrix(), std::move(b), rest, workspace_);
}

Vector<double> DiffusionSolver::take_field() {
  if (is_bounded()) bounds_.enforce(system_, field_);
  return std::move(field_);
}

}  // namespace yoke
