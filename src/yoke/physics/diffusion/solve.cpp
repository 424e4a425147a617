#include "yoke/physics/diffusion/solve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <tuple>

#include "yoke/core/error.hpp"
#include "yoke/physics/case/results.hpp"
#include "yoke/physics/diffusion/solver.hpp"

namespace yoke {
namespace {

int steps_of(const Case& given) {
  const double steps = std::max(1.0, std::ceil(given.time->end / *given.time->step * (1 - 1e-12)));
  if (steps > 1e9)
    throw InputError(fmt::format("{}: time.step would take {:.3g} steps", given.name, steps));
  return static_cast<int>(steps);
}

/// Returns warnings about a step that the case gives.
std::vector<std::string> step_to_end(const DiffusionCase& given, const Timeline& timeline,
                                     DiffusionSolver& solver, Outcome& outcome) {
  Vector<double> initial = solver.system().initial(given.initial.value_or(GivenFormula{}));
  const auto count = given.time->step ? std::optional(steps_of(given)) : std::nullopt;
  outcome.steps = step_in_time(solver, std::move(initial), timeline, given.time->end, count);
  if (!count) return {};
  std::vector<std::string> warnings = timeline.warnings_for(*count);
  for (std::string& warning : warnings) warning += ", or none";
  return warnings;
}

/// Returns whether given steps may have skipped a load.
bool simulate(const DiffusionCase& given, const DiffusionModel& model, DiffusionSolver& solver,
              Outcome& outcome) {
  std::vector<std::string> of_steps;
  if (given.time) {
    of_steps = step_to_end(given, *model.timeline, solver, outcome);
    std::ranges::copy(of_steps, std::back_inserter(outcome.report.warnings));
  } else {
    // The report says whether it converged.
    std::ignore = solver.solve_within_bounds(0, 0, {});
  }
  solver.finish();
  return !of_steps.empty();
}

std::vector<Finding> totals_of(const DiffusionCase& given, const DiffusionModel& model,
                               const DiffusionSolver& solver) {
  std::vector<Finding> findings;
  findings.reserve(model.loads.size() + given.boundaries.size());
  for (std::size_t k = 0; k < model.loads.size(); ++k)
    findings.push_back({model.keys_of_loads[k], {solver.system().loads().total(k)}});
  const std::vector<double> flows = solver.system().flows(
      solver.field(), solver.past(), static_cast<int>(given.boundaries.size()));
  for (std::size_t b = 0; b < flows.size(); ++b)
    findings.push_back({{"boundaries", given.boundaries[b].group, "flow"}, {flows[b]}});
  return findings;
}

}  // namespace

Vector<double> solve_for_field(const DiffusionCase& given, const DiffusionModel& model,
                               const Workspace& workspace, const OnProgress& on_progress) {
  DiffusionSolver solver(given, model, workspace, on_progress);
  simulate(given, model, solver, workspace.outcome);
  return solver.take_field();
}

Outcome DiffusionCase::solve(const Mesh& mesh, const RunOptions& options,
                             Deliveries deliveries) const {
  Discretisation discretisation(*this, mesh, options);
  Domain& domain = discretisation.domain();
  const DiffusionModel model(*this, mesh, domain);
  const std::vector<std::vector<Location>> locations = locate_probes(*this, domain);
  return discretisation.run([&](const Workspace& workspace) {
    DiffusionSolver solver(*this, model, workspace, options.on_progress);
    const bool may_skip_load = simulate(*this, model, solver, workspace.outcome);
    const DiffusionSystem& system = solver.system();
    // The flows balance for the field as it was solved.
    const std::vector<Finding> totals = totals_of(*this, model, solver);
    if (deliveries.arrays) solver.add_last_system();
    const Vector<double> field = solver.take_field();
    if (exact) add_errors({*exact}, system.time(), workspace, field);
    std::ranges::copy(totals, std::back_inserter(workspace.outcome.findings));
    const Materials conductivities{model.formulas, diffusion_slot::conductivities, system.time()};
    if (!may_skip_load && largest_size(field) == 0)
      warn_of_no_load("a source, a flux, or a value that is not zero", workspace.outcome.report);
    add_samples(*this, locations, conductivities, workspace, field);
    if (deliveries.fields) add_fields(mesh, conductivities, workspace, field, deliveries);
  });
}

}  // namespace yoke
