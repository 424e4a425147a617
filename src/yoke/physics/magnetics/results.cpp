#include "yoke/physics/magnetics/results.hpp"

#include "yoke/fem/transfer.hpp"
#include "yoke/physics/magnetics/currents.hpp"
#include "yoke/sparse/distribution/transfer.hpp"
#include "yoke/staging/shape.hpp"

namespace yoke {
namespace {

std::vector<double> list_of(const Position& vector) { return {vector.begin(), vector.end()}; }

FormulaTable curl_of(const GivenVector& potential) {
  FormulaTable curl;
  for (int d = 0; d < std::ssize(potential); ++d) {
    const auto slope = [&](int of, int by) {
      return potential[of % 3].formula.derivative(static_cast<Variable>(by % 3));
    };
    curl.add(GivenFormula{slope(d + 2, d + 1) - slope(d + 1, d + 2), potential[d].where});
  }
  return curl;
}

Position centre_of_peak(const Workspace& workspace, const std::function<SurveyField(int)>& survey,
                        double peak) {
  const Layout& rows = *workspace.space.rows();
  constexpr GlobalIndex cells_per_piece = GlobalIndex{1} << 31;
  const auto last = workspace.space.total_over_solids([&](int p) {
    return FindPeak{survey(p), peak, rows.piece(p) * cells_per_piece};
  });
  const auto number = static_cast<GlobalIndex>(last[0]) - 1;
  const int part = rows.part_of(static_cast<int>(number / cells_per_piece));
  Position centre{};
  if (number >= 0 && part >= 0 && part < rows.parts()) {
    const FineCell cell =
        read_value(rows.device(part), workspace.space[part].cells + number % cells_per_piece);
    const NumberingView numbering = workspace.space.numbering().on(workspace.cpu);
    centre = numbering.position(cell, lattice_of(numbering.piece(cell).shape).centre());
  }
  rows.ranks().reduce(centre, 3);
  return centre;
}

}  // namespace

void add_magnetic_findings(const MagnetostaticsCase& given, const MagneticModel& model,
                           const MagneticSystem& system,
                           const std::vector<std::vector<Location>>& probes,
                           const Workspace& workspace, const Vector<double>& potential) {
  const Space& space = workspace.space;
  const Layout& rows = *space.rows();
  std::vector<Finding>& findings = workspace.outcome.findings;
  const auto survey = [&](int p) { return SurveyField{system.field(p, potential), {}}; };
  space.exchange()->update(potential);
  const auto totals = space.total_over_solids(survey);
  findings.push_back({{"magnetic_energy"}, {totals[SurveyField::energy]}});

  if (!given.exact_potential.empty()) {
    const FormulaTable exact = curl_of(given.exact_potential);
    const Tabulation finer(space.numbering(), 2);
    const auto errors = space.total_over_solids([&](int p) {
      return SurveyField{magnetic_field(model, space[p], finer, rows.device(p), potential[p]),
                         exact.on(rows.device(p), 0)};
    });
    if (errors[SurveyField::faults] > 0)
      exact.refuse(0, "everywhere in the mesh, or its curl is not", 0);
    findings.push_back({{"errors", "curl"}, {std::sqrt(errors[SurveyField::error])}});
  }

  const Tabulation values(space.numbering(), system.rule(), &EdgeFunction::value);
  for (std::size_t k = 0; k < model.bodies.size(); ++k) {
    const Vector<double> gradient = gradient_of_marks(space, model.bodies[k]);
    space.exchange()->update(gradient);
    const Totals<3> force = space.total_over_solids([&](int p) {
      return VirtualWork{system.field(p, potential), values.on(rows.device(p)), gradient[p]};
    });
    findings.push_back({{"forces", given.forces[k].group}, {force[0], force[1], force[2]}});
  }
  for (std::size_t k = 0; k < given.coils.size(); ++k) {
    const CoilTable& coil = given.coils[k];
    findings.push_back({{"coils", coil.group, "flux_linkage"},
                        {coil.turns * dot_to_host(system.conductor_loads()[k], potential)}});
  }
  for (std::size_t k = 0; k < system.total_currents().size(); ++k) {
    findings.push_back({{"loads", model.conductors.back().tables[k].group, "current_density"},
                        list_of(system.total_currents()[k])});
  }
  findings.push_back({{"extrema", "flux_density", "max"}, {totals[SurveyField::peak]}});
  findings.push_back({{"extrema", "flux_density", "max_at"},
                      list_of(centre_of_peak(workspace, survey, totals[SurveyField::peak]))});
  if (totals[SurveyField::peak] == 0) {
    warn_of_no_load("a coil, a current_density, a remanence or a tangential potential",
                    workspace.outcome.report);
  }
  Mirrored<Index> laws;
  for (const KnotRange& curve : model.curves) laws.push_back(curve.count > 0 ? curve.first : -1);
  const Materials materials{model.formulas, (1U << magnetic_slot::current) - 1, 0, &laws};
  for (std::size_t k = 0; k < probes.size(); ++k) {
    findings.push_back(
        {{"probes", given.probes[k].name, "flux_density"},
         list_of(gradient_at(space, materials, potential, probes[k], workspace.cpu))});
  }
}

void add_magnetic_fields(const Mesh& coarse, const MagneticModel& model, const Workspace& workspace,
                         const Vector<double>& potential, Deliveries deliveries) {
  const Picture picture(workspace.space, potential, workspace.cpu, extent_for(deliveries));
  if (picture.is_empty()) return;
  const Tabulation centres(workspace.space.numbering(),
                           [](CellShape shape) { return quadrature(shape, 1); });
  const MagneticField field =
      magnetic_field(model, picture.space(), centres, workspace.cpu, picture.field());
  std::vector<double> flux_density;
  std::vector<double> field_strength;
  for (const Index cell : picture.cells()) {
    CellPoints points = field.points_of(cell);
    points.go_to(0);
    int fault = -1;
    const MagneticState state = field.at(cell, 0, points, fault);
    flux_density.insert(flux_density.end(), state.flux_density.begin(), state.flux_density.end());
    field_strength.insert(field_strength.end(), state.field_strength.begin(),
                          state.field_strength.end());
  }
  workspace.outcome.fields.on_cells.push_back({"flux_density", std::move(flux_density), 3});
  workspace.outcome.fields.on_cells.push_back({"field_strength", std::move(field_strength), 3});
  add_mesh(coarse, picture, workspace.outcome);
}

void add_edge_mesh(const Workspace& workspace) {
  const Numbering& edges = workspace.space.numbering();
  const Numbering corners(edges.domain(), ElementKind::linear, edges.refinements());
  workspace.outcome.arrays["gradient"] = download(discrete_gradient(workspace.space, corners));
  if (!workspace.space.rows()->ranks().is_first()) return;
  const Space whole = whole_space(corners, workspace.cpu);
  const SpaceView view = whole[0];
  HostArray coordinates = blank_array(view.rows, 3);
  for (Index row = 0; row < view.rows; ++row) {
    const Position place = view.position(row);
    for (std::size_t d = 0; d < place.size(); ++d)
      coordinates.values[d * view.rows + row] = place[d];
  }
  workspace.outcome.arrays["coords"] = std::move(coordinates);
}

}  // namespace yoke
