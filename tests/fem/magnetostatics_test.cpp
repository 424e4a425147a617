#include "yoke/physics/magnetics/case.hpp"

#include "fem/meshes.hpp"
#include "support/places.hpp"
#include "yoke/physics/case_file.hpp"

namespace yoke {
namespace {

/// The error in the flux density.
double error_of(const Mesh& mesh, int refine, const std::string& potential,
                const std::string& current, const Place& place) {
  const auto read = parse_case(
      "mesh.file = 'm.msh'\nproblem.physics = 'magnetostatics'\nsolver.rtol = 1e-10\n"
      "material.all = { relative_permeability = '1/(4e-7*pi)', current_density = " +
          current + " }\nboundary.all.tangential = " + potential + "\noutput.exact = " + potential,
      "case");
  auto& given = dynamic_cast<MagnetostaticsCase&>(*read);
  given.refine = refine;
  given.settings.placement = settings_at(place).placement;
  const Outcome outcome = given.solve(mesh, options_at(place), {});
  EXPECT_EQ(outcome.report.status, Status::converged) << outcome.report.message;
  EXPECT_LE(outcome.report.iterations, 20);
  for (const Finding& finding : outcome.findings) {
    if (finding.keys[0] == "errors") return finding.values[0];
  }
  return std::nan("");
}

YOKE_SUITE(EdgeElements, every_placement());

TEST_P(EdgeElements, HoldAUniformFieldHoweverTheCellsAreTurned) {
  for (const Mesh& mesh :
       {scrambled_mesh(Filling::tetrahedra, 2, 0.15), scrambled_mesh(Filling::hexahedra, 2)}) {
    EXPECT_LT(error_of(mesh, 2, "['z - 3*y', '2*x', 'y + x']", "[0, 0, 0]", GetParam()), 1e-8);
  }
}

TEST_P(EdgeElements, ConvergeAtFirstOrderOnDistortedCells) {
  for (const Filling filling : {Filling::tetrahedra, Filling::hexahedra}) {
    const auto error = [&](int refine) {
      const std::string field = "['sin(y)', 'cos(z)', 'sin(x)']";  // The curl of its curl.
      return error_of(scrambled_mesh(filling, 2, 0.1), refine, field, field, GetParam());
    };
    EXPECT_NEAR(std::log2(error(1) / error(2)), 1, 0.1);
  }
}

}  // namespace
}  // namespace yoke
