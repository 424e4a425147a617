#include "yoke/physics/elasticity/elasticity.hpp"

#include <fmt/format.h>

#include "yoke/fem/transfer.hpp"
#include "yoke/physics/case/results.hpp"
#include "yoke/physics/diffusion/diffusion.hpp"
#include "yoke/physics/diffusion/model.hpp"
#include "yoke/physics/elasticity/uzawa.hpp"

namespace yoke {
namespace {

/// The diffusion case that gives the temperature. It is solved on the same devices.
class Heating {
 public:
  Heating(const Case& heat, const Mesh& mesh, const Discretisation& discretisation)
      : heat_(heat),
        domain_(discretisation.scalar_domain(heat, mesh)),
        model_(heat, mesh, domain_),
        numbering_(domain_, heat.element, heat.refine) {}

  /// At the stage's nodes. `outcome` gets how it went.
  Vector<double> temperature(const Stage& stage, Outcome& outcome,
                             const OnProgress& on_progress) const {
    const Matrix<double> transfer = interpolation(stage.space, numbering_);
    const Space space(numbering_, transfer.columns()->layout());
    const Vector<double> field =
        solve_for_field(heat_, model_, {space, stage.placer, stage.cpu, outcome}, on_progress);
    Vector<double> at_nodes(stage.space.rows());
    make_operator(transfer)->apply(field, at_nodes);
    return at_nodes;
  }

  /// Stresses are no better than the temperature that they come from.
  void add_to(Outcome& whole, const Outcome& own) const {
    Report& report = whole.report;
    whole.assembly_seconds += own.assembly_seconds;
    report.setup_seconds += own.report.setup_seconds;
    report.solve_seconds += own.report.solve_seconds;
    for (const std::string& warning : own.report.warnings) {
      report.warnings.push_back(fmt::format("{}: {}", heat_.name, warning));
    }
    if (own.report.status == Status::converged || report.status == Status::not_converged) return;
    report.status = own.report.status;
    report.reason = own.report.reason;
    report.residual = own.report.residual;
    report.message = fmt::format("the temperature, in {}: {}", heat_.name, own.report.message);
  }

 private:
  const Case& heat_;
  Domain domain_;
  DiffusionModel model_;
  Numbering numbering_;
};

Vector<double> solve_system(const Case& given, ElasticSystem& system, const Stage& stage,
                            const OnProgress& on_progress) {
  Stopwatch watch;
  DeviceProblem problem;
  problem.matrix = system.matrix();
  problem.block_size = problem.matrix.block_rows();
  problem.coordinates = stage.space.coordinates();
  problem.geometry = geometry_below(stage.space);
  problem.placer = stage.placer;
  const double preparation = watch.lap(*stage.space.rows());

  Report& report = stage.outcome.report;
  AutoSolver linear_solver(problem, given.settings.solver, on_progress);
  Vector<double> displacement;
  if (system.pressure() != nullptr) {
    displacement = solve_with_pressure(system, linear_solver, given.settings.solver, report);
  } else {
    Columns rhs;
    rhs.push_back(system.right_side());
    displacement = std::move(linear_solver.solve({rhs, {}}, report)[0]);
  }
  combine(displacement, {displacement, system.fixed_values()});
  report.setup_seconds += preparation;
  report.entries = problem.matrix.scalar_entries();
  return displacement;
}

void add_findings(const Case& given, const ElasticModel& model, const ElasticSystem& system,
                  const std::vector<std::vector<Location>>& probes, const Stage& stage,
                  const Vector<double>& displacement, const NodalResults& nodal) {
  const Space& space = stage.space;
  std::vector<Finding>& findings = stage.outcome.findings;
  const int axes = system.matrix().block_rows();
  const auto list = [&](const Position& vector) {
    return std::vector(vector.begin(), vector.begin() + axes);
  };
  if (!given.statics.exact.empty()) add_errors(given.statics.exact, 0, stage, displacement);
  for (std::size_t k = 0; k < model.loads.size(); ++k)
    findings.push_back({model.loads[k].keys, list(system.total_loads()[k])});
  const std::vector<Position> reactions = system.reactions(displacement);
  for (std::size_t b = 0; b < reactions.size(); ++b) {
    findings.push_back({{"boundaries", given.boundaries[b].group, "reaction"}, list(reactions[b])});
  }
  add_extrema("displacement", stage, nodal.distance);
  add_extrema("von_mises", stage, nodal.greatest_von_mises, nodal.least_von_mises);
  warn_of_large_motion(nodal.slope, stage.outcome.report);
  const auto is_zero = [](const Position& force) { return force == Position{}; };
  if (largest_size(displacement) == 0 && std::ranges::all_of(reactions, is_zero) &&
      largest_size(nodal.stress) == 0) {
    warn_of_no_load("a load, a displacement that is not zero, or problem.gravity for a density",
                    stage.outcome.report);
  }
  for (std::size_t k = 0; k < probes.size(); ++k) {
    Position moved{};
    for (int c = 0; c < axes; ++c) {
      moved[c] = sample_at(space, displacement, probes[k], stage.cpu, c).value;
    }
    const Stress stress = system.stress_at(displacement, probes[k], stage.cpu);
    const std::string& name = given.probes[k].name;
    findings.push_back({{"probes", name, "displacement"}, list(moved)});
    findings.push_back({{"probes", name, "stress"}, {stress.begin(), stress.end()}});
    findings.push_back({{"probes", name, "von_mises"}, {von_mises(stress)}});
  }
}

void add_elastic_fields(const Mesh& coarse, const ElasticSystem& system, const Stage& stage,
                        const Vector<double>& displacement, const NodalResults& nodal) {
  Picture picture(stage.space, displacement, stage.cpu);
  const std::vector<double> stress = gathered(nodal.stress, stage.cpu).to_host();
  std::vector<double> temperature;
  if (!system.temperature().empty())
    temperature = gathered(system.temperature(), stage.cpu).to_host();
  if (picture.is_empty()) return;
  if (nodal.most_sides > 1) split_at_bonds(picture, system.materials());

  // ParaView moves points only by vectors of three.
  const int axes = system.matrix().block_rows();
  const std::size_t nodes = picture.space().rows;
  std::vector<double> moved(3 * nodes);
  for (std::size_t node = 0; node < nodes; ++node) {
    std::copy_n(picture.field() + axes * node, axes, &moved[3 * node]);
  }
  Stress own{};
  const auto components = static_cast<int>(own.size());
  std::vector<double> stresses = picture.to_points(stress, components, nodal.most_sides);
  std::vector<double> sizes;
  for (std::size_t first = 0; first < stresses.size(); first += components) {
    std::copy_n(&stresses[first], components, own.begin());
    sizes.push_back(von_mises(own));
  }
  std::vector<MeshField>& fields = stage.outcome.fields.on_nodes;
  fields.push_back({"displacement", picture.to_points(moved, 3), 3});
  fields.push_back({"stress", std::move(stresses), components});
  fields.push_back({"von_mises", std::move(sizes)});
  if (!temperature.empty()) fields.push_back({"temperature", picture.to_points(temperature, 1)});
  add_mesh(coarse, picture, stage.outcome);
}

void add_coordinates(const Stage& stage) {
  HostArray& array = stage.outcome.coordinates;
  for (const Vector<double>& axis : stage.space.coordinates()) {
    const std::vector<double> values = gathered(axis, stage.cpu).to_host();
    array.rows = static_cast<Index>(values.size());
    array.values.insert(array.values.end(), values.begin(), values.end());
  }
  array.columns = stage.space.numbering().domain().dimension();
}

}  // namespace

Outcome solve_elasticity(const Case& given, const Mesh& mesh, const RunOptions& options,
                         Deliveries deliveries) {
  Discretisation discretisation(given, mesh, options);
  const ElasticModel model(given, mesh, discretisation.domain());
  std::optional<Heating> heating;
  if (given.statics.heat) heating.emplace(*given.statics.heat, mesh, discretisation);
  const auto probes = locate_probes(given, discretisation.domain());
  return discretisation.run([&](const Stage& stage) {
    Outcome of_heat;
    Vector<double> temperature;
    if (heating) temperature = heating->temperature(stage, of_heat, options.on_progress);
    Stopwatch watch;
    ElasticSystem system(model, stage.space, std::move(temperature));
    stage.outcome.assembly_seconds += watch.lap(*stage.space.rows());
    const Vector<double> displacement = solve_system(given, system, stage, options.on_progress);
    if (heating) heating->add_to(stage.outcome, of_heat);
    std::ranges::copy(system.warnings(), std::back_inserter(stage.outcome.report.warnings));
    std::ranges::copy(model.warnings, std::back_inserter(stage.outcome.report.warnings));

    const NodalResults nodal = system.at_nodes(displacement);
    add_findings(given, model, system, probes, stage, displacement, nodal);
    if (deliveries.fields) add_elastic_fields(mesh, system, stage, displacement, nodal);
    if (!deliveries.system) return;
    add_system(system.matrix(), system.right_side(), system.fixed_values(), stage);
    add_coordinates(stage);
  });
}

}  // namespace yoke
