#include "yoke/physics/magnetics/magnetostatics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "yoke/fem/transfer.hpp"
#include "yoke/physics/magnetics/results.hpp"
#include "yoke/solve/auto_solver.hpp"

namespace yoke {
namespace {

constexpr int most_line_searches = 20;
// A step is long enough once the energy's slope along it has fallen to this share.
constexpr double slope_share = 0.3;
// Far from the solution, an exact step is wasted.
constexpr double loosest_step = 0.02;

/// Newton's method, which for linear materials is one solve.
class Newton {
 public:
  Newton(const Case& given, MagneticSystem& system, const Stage& stage, bool is_linear,
         const OnProgress& on_progress)
      : given_(given),
        system_(system),
        stage_(stage),
        on_progress_(on_progress),
        potential_(system.first_potential()) {
    residual_.push_back(system.residual(potential_));
    const Numbering& edges = stage.space.numbering();
    const Numbering corners(edges.domain(), ElementKind::linear, edges.refinements());
    problem_.edges = {discrete_gradient(stage.space, corners), edge_vectors(stage.space), true};
    problem_.placer = stage.placer;
    problem_.may_be_updated = !is_linear;
  }

  Vector<double> solve() && {
    if (problem_.may_be_updated) {
      iterate();
    } else {
      combine(potential_, {potential_, step(given_.settings.solver)});
    }
    return std::move(potential_);
  }

 private:
  [[nodiscard]] Report& report() const { return stage_.outcome.report; }

  Vector<double> step(const SolverSettings& limits) {
    problem_.matrix = system_.tangent(potential_);
    stage_.outcome.assembly_seconds += watch_.lap(*stage_.space.rows());
    if (linear_solver_) {
      linear_solver_->follow(Reuse::automatic);
      linear_solver_->set_limits(limits);
    } else {
      linear_solver_.emplace(problem_, limits, on_progress_);
    }
    Report last;
    Columns steps = linear_solver_->solve({residual_, {}}, last);
    watch_.lap();
    last.setup_seconds += report().setup_seconds;
    last.solve_seconds += report().solve_seconds;
    last.entries = problem_.matrix.entries();
    report() = std::move(last);
    return std::move(steps[0]);
  }

  void iterate() {
    const NonlinearSettings& wanted = given_.nonlinear;
    const double unit = norm(residual_[0]);
    std::vector<double> history;
    double residual = unit > 0 ? 1 : 0;
    double linear_iterations = 0;
    std::string obstacle;
    do {
      SolverSettings limits = given_.settings.solver;
      limits.rtol = limits.rtol.value_or(std::min(loosest_step, std::sqrt(residual)));
      // Below this, rounding has left the residual outside the matrix's range.
      limits.atol = std::max(limits.atol.value_or(0), 0.3 * wanted.rtol * unit);
      const Vector<double> direction = step(limits);
      linear_iterations += report().iterations;
      if (unit == 0) break;
      if (!(report().residual < 0.5 || report().status == Status::converged)) {
        obstacle = "a linear solve failed: " + report().message;
      } else if (!search_along(direction)) {
        obstacle = "no step lowers the energy; raise nonlinear.rtol";
      }
      history.push_back(residual = norm(residual_[0]) / unit);
    } while (residual > wanted.rtol && obstacle.empty() &&
             std::ssize(history) < wanted.max_iterations);
    stage_.outcome.assembly_seconds += watch_.lap(*stage_.space.rows());
    stage_.outcome.findings.push_back({{"nonlinear", "iterations"}, {1.0 * history.size()}, true});
    stage_.outcome.findings.push_back(
        {{"nonlinear", "linear_iterations"}, {linear_iterations}, true});
    judge(residual, std::move(history), obstacle);
  }

  /// The energy is convex, so its slope along the step rises. Returns whether it moved.
  bool search_along(const Vector<double>& direction) {
    const double first = dot_to_host(residual_[0], direction);
    std::array<double, 2> lengths{0, 1};
    std::array<double, 2> descents{first, 0};
    Vector<double> trial(potential_.layout());
    double length = 1;
    for (int search = 0; first > 0 && search < most_line_searches; ++search) {
      combine(trial, {potential_, length * direction});
      Vector<double> residual = system_.residual(trial);
      const double descent = dot_to_host(residual, direction);
      if (std::fabs(descent) <= slope_share * first || (search == 0 && descent > 0)) {
        potential_ = std::move(trial);
        residual_[0] = std::move(residual);
        return true;
      }
      const int end = descent > 0 ? 0 : 1;
      lengths[end] = length, descents[end] = descent;
      // Saturation bends the slope too sharply for a plain secant.
      length = std::lerp(lengths[0], lengths[1],
                         std::fmin(std::fmax(descents[0] / (descents[0] - descents[1]), 0.3), 0.7));
    }
    return false;
  }

  /// The report speaks of the nonlinear equations, but for its solver.
  void judge(double residual, std::vector<double> history, const std::string& obstacle) {
    const bool converged = residual <= given_.nonlinear.rtol;
    Report& own = report();
    own.status = converged ? Status::converged : Status::not_converged;
    own.reason = converged          ? Reason::tolerance
                 : obstacle.empty() ? Reason::max_iterations
                                    : Reason::stagnation;
    own.message = fmt::format("Newton's method {} a relative residual of {:.1e} after {} steps",
                              converged ? "reached" : "stopped at", residual, history.size());
    if (!converged)
      own.message += ": " + (obstacle.empty() ? "raise nonlinear.max_iterations" : obstacle);
    own.initial_residual = history.empty() ? 0 : 1;
    own.residual = residual;
    own.iterations = static_cast<int>(history.size());
    own.history = std::move(history);
  }

  const Case& given_;
  MagneticSystem& system_;
  const Stage& stage_;
  const OnProgress& on_progress_;
  Stopwatch watch_;
  Vector<double> potential_;
  Columns residual_;
  DeviceProblem problem_;
  std::optional<AutoSolver> linear_solver_;
};

}  // namespace

Outcome solve_magnetostatics(const Case& given, const Mesh& mesh, const RunOptions& options,
                             Deliveries deliveries) {
  Discretisation discretisation(given, mesh, options);
  Domain& domain = discretisation.domain();
  const MagneticModel model(given, mesh, domain);
  const std::vector<std::vector<Location>> probes = locate_probes(given, domain);
  return discretisation.run([&](const Stage& stage) {
    Stopwatch watch;
    std::vector<std::string> warnings;
    MagneticSystem system(model, stage, warnings);
    stage.outcome.assembly_seconds += watch.lap(*stage.space.rows());
    const Vector<double> potential =
        Newton(given, system, stage, model.knots.empty(), options.on_progress).solve();
    std::ranges::move(warnings, std::back_inserter(stage.outcome.report.warnings));

    add_magnetic_findings(given, model, system, probes, stage, potential);
    if (deliveries.fields) add_magnetic_fields(mesh, model, stage, potential);
    if (!deliveries.system) return;
    // Linear materials give their own system, and others Newton's first.
    const Vector<double> fixed = system.first_potential();
    add_system(system.tangent(fixed), system.residual(fixed), fixed, stage);
    add_edge_mesh(stage);
  });
}

}  // namespace yoke
