#include "yoke/physics/diffusion.hpp"

#include <fmt/format.h>

#include "yoke/core/error.hpp"
#include "yoke/fem/transfer.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/physics/diffusion_system.hpp"
#include "yoke/physics/discretisation.hpp"
#include "yoke/physics/results.hpp"
#include "yoke/solve/contest.hpp"

namespace yoke {
namespace {

// Two stages of second order with one matrix, which damp what a step cannot resolve: Alexander,
// "Diagonally implicit Runge-Kutta methods for stiff O.D.E.'s".
constexpr double stage_share = 0.29289321881345247560;  // 1 - sqrt(1/2)
constexpr int default_steps = 100;
// Up to this share, the sources of a floating body fail to balance only for the quadrature.
constexpr double most_imbalance = 1e-4;

int steps_of(const Case& given) {
  if (!given.time->step) return default_steps;
  const double steps = std::max(1.0, std::ceil(given.time->end / *given.time->step * (1 - 1e-12)));
  if (steps > 1e9)
    throw InputError(fmt::format("{}: time.step would take {:.3g} steps", given.name, steps));
  return static_cast<int>(steps);
}

/// One try at a case, with its rows on the devices that the plan gives them.
class Simulation {
 public:
  Simulation(const Case& given, const DiffusionModel& model, const Stage& stage,
             const OnProgress& on_progress)
      : given_(given),
        model_(model),
        space_(stage.space),
        on_progress_(on_progress),
        outcome_(stage.outcome),
        steps_(given.time ? steps_of(given) : 0),
        system_(model, space_, given.time ? steps_ / (stage_share * given.time->end) : 0) {
    problem_.placer = stage.placer;
  }

  void run() {
    given_.time ? step_in_time() : void(solve_at(0, {}));
    contest_.reset();
    warn_of_floating_bodies();
  }

  [[nodiscard]] const DiffusionSystem& system() const { return system_; }
  [[nodiscard]] const Vector<double>& field() const { return field_; }
  [[nodiscard]] Vector<double> take_field() { return std::move(field_); }

 private:
  void step_in_time() {
    field_ = system_.interpolate(given_.initial.value_or(GivenFormula{}));
    Vector<double> past(space_.rows());
    outcome_.steps = 0;
    for (int& step = *outcome_.steps; step < steps_; ++step) {
      const auto time = [&](double share) { return (step + share) / steps_ * given_.time->end; };
      combine(past, {field_});
      if (!solve_at(time(stage_share), past)) return;
      const double reach = (1 - stage_share) / stage_share;
      combine(past, {(1 - reach) * past, reach * field_});
      if (!solve_at(time(1), past)) return;
    }
  }

  /// Returns whether to go on.
  bool solve_at(double time, const Vector<double>& past) {
    const bool has_new_matrix = system_.advance_to(time, past);
    Columns rhs;
    rhs.push_back(system_.right_side());
    Columns guess;
    if (!field_.empty()) system_.constraints().clear_fixed(guess.emplace_back(std::move(field_)));
    outcome_.assembly_seconds += watch_.lap(*space_.rows());

    Report report;
    if (!contest_) {
      describe_problem(rhs[0]);
      report.setup_seconds = watch_.lap();
      contest_.emplace(problem_, given_.settings.solver, on_progress_);
    } else if (has_new_matrix) {
      contest_->follow(Reuse::automatic);
    }
    const double earlier_setup = outcome_.report.setup_seconds + report.setup_seconds;
    field_ = std::move(contest_->solve({rhs, guess}, report)[0]);
    watch_.lap();
    combine(field_, {field_, system_.fixed_values()});

    report.setup_seconds += earlier_setup;
    report.solve_seconds += outcome_.report.solve_seconds;
    if (imbalance_ > 0) {
      report.warnings.push_back(fmt::format(
          "the sources and fluxes fail to balance by {:.1e} of their size, which was taken out",
          imbalance_));
    }
    const bool failed = report.status == Status::not_converged;
    if (failed && given_.time)
      report.message = fmt::format("at t = {:g}: {}", time, report.message);
    outcome_.report = std::move(report);
    return !failed;
  }

  void warn_of_floating_bodies() {
    if (model_.floating_bodies.empty()) return;
    const FileTag tag = space_.numbering().domain().tag(model_.floating_bodies[0]);
    outcome_.report.warnings.push_back(fmt::format(
        "{} has no fixed value, convection or reaction, so its field is known only up to a "
        "constant, and only if its sources and fluxes balance",
        model_.is_one_body ? "the body" : fmt::format("the body of element {}", tag)));
  }

  void describe_problem(const Vector<double>& b) {
    problem_.matrix = system_.matrix();
    problem_.geometry = geometry_below(space_);
    if (model_.is_rough) problem_.geometry->is_advised = false;
    problem_.may_be_updated = given_.time && model_.matrix_changes;
    if (!model_.is_one_body || model_.floating_bodies.empty()) return;
    Vector<double> ones(space_.rows());
    fill(ones, 1);
    const double share = std::fabs(dot_to_host(b, ones)) / (norm(b) * norm(ones));
    if (!(share <= most_imbalance)) return;
    if (share > 1e-12) imbalance_ = share;
    problem_.nullspace.push_back(std::move(ones));
  }

  const Case& given_;
  const DiffusionModel& model_;
  const Space& space_;
  const OnProgress& on_progress_;
  Outcome& outcome_;
  Stopwatch watch_;
  int steps_;
  DiffusionSystem system_;
  DeviceProblem problem_;
  std::optional<Contest> contest_;
  Vector<double> field_;
  double imbalance_ = 0;
};

void add_findings(const Case& given, const Simulation& simulation, const Stage& stage) {
  const DiffusionSystem& system = simulation.system();
  if (given.exact) add_errors({*given.exact}, system.time(), stage, simulation.field());
  const std::vector<double> flows =
      system.flows(simulation.field(), static_cast<int>(given.boundaries.size()));
  for (std::size_t b = 0; b < flows.size(); ++b) {
    stage.outcome.findings.push_back(
        {{"boundaries", given.boundaries[b].group, "flow"}, {flows[b]}});
  }
}

}  // namespace

Vector<double> solve_for_field(const Case& given, const DiffusionModel& model, const Stage& stage,
                               const OnProgress& on_progress) {
  Simulation simulation(given, model, stage, on_progress);
  simulation.run();
  return simulation.take_field();
}

Outcome solve_diffusion(const Case& given, const Mesh& mesh, const RunOptions& options,
                        Deliveries deliveries) {
  Discretisation discretisation(given, mesh, options);
  Domain& domain = discretisation.domain();
  const DiffusionModel model(given, mesh, domain);
  const std::vector<std::vector<Location>> probes = locate_probes(given, domain);
  return discretisation.run([&](const Stage& stage) {
    Simulation simulation(given, model, stage, options.on_progress);
    simulation.run();
    const DiffusionSystem& system = simulation.system();
    stage.outcome.report.entries = system.matrix().entries();
    add_findings(given, simulation, stage);
    add_samples(given, probes, stage, simulation.field());
    if (deliveries.system)
      add_system(system.matrix(), system.right_side(), system.fixed_values(), stage);
    if (deliveries.fields) add_fields(mesh, stage, simulation.field());
  });
}

}  // namespace yoke
