#include "yoke/physics/diffusion/diffusion.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "yoke/physics/case/results.hpp"
#include "yoke/physics/diffusion/steps.hpp"

namespace yoke {
namespace {

/// Returns whether given steps may have skipped a load.
bool simulate(const Case& given, const DiffusionModel& model, DiffusionSolver& solver,
              Outcome& outcome) {
  std::vector<std::string> of_steps;
  if (given.time) {
    of_steps = step_in_time(given, *model.timeline, solver, outcome.steps.emplace(0));
    std::ranges::copy(of_steps, std::back_inserter(outcome.report.warnings));
  } else {
    // The report says whether it converged.
    std::ignore = solver.solve_within_bounds(0, 0, {});
  }
  solver.finish();
  return !of_steps.empty();
}

std::vector<Finding> totals_of(const Case& given, const DiffusionModel& model,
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

Vector<double> solve_for_field(const Case& given, const DiffusionModel& model, const Stage& stage,
                               const OnProgress& on_progress) {
  DiffusionSolver solver(given, model, stage, on_progress);
  simulate(given, model, solver, stage.outcome);
  return solver.take_field();
}

Outcome solve_diffusion(const Case& given, const Mesh& mesh, const RunOptions& options,
                        Deliveries deliveries) {
  Discretisation discretisation(given, mesh, options);
  Domain& domain = discretisation.domain();
  const DiffusionModel model(given, mesh, domain);
  const std::vector<std::vector<Location>> probes = locate_probes(given, domain);
  return discretisation.run([&](const Stage& stage) {
    DiffusionSolver solver(given, model, stage, options.on_progress);
    const bool may_skip_load = simulate(given, model, solver, stage.outcome);
    const DiffusionSystem& system = solver.system();
    // The flows balance for the field as it was solved.
    const std::vector<Finding> totals = totals_of(given, model, solver);
    if (deliveries.system) solver.add_last_system();
    const Vector<double> field = solver.take_field();
    if (given.exact) add_errors({*given.exact}, system.time(), stage, field);
    std::ranges::copy(totals, std::back_inserter(stage.outcome.findings));
    const Materials materials{model.formulas, diffusion_slot::conductivities, system.time()};
    if (!may_skip_load && largest_size(field) == 0)
      warn_of_no_load("a source, a flux, or a value that is not zero", stage.outcome.report);
    add_samples(given, probes, materials, stage, field);
    if (deliveries.fields) add_fields(mesh, materials, stage, field);
  });
}

}  // namespace yoke
