#include "yoke/physics/diffusion/case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "fem/meshes.hpp"
#include "support/places.hpp"
#include "yoke/core/error.hpp"
#include "yoke/mesh/space_vectors.hpp"
#include "yoke/physics/case_file.hpp"

namespace yoke {
namespace {

using enum Filling;

struct Kind {
  Filling filling;
  std::string element;

  [[nodiscard]] bool is_plane() const { return filling <= plane_mix; }
  [[nodiscard]] std::string name() const {
    return fmt::format("filling {}, {}", static_cast<int>(filling), element);
  }
};

const std::vector<Kind> every_kind{{plane_mix, "linear"},
                                   {all_solids, "linear"},
                                   {plane_mix, "quadratic"},
                                   {tetrahedra, "quadratic"},
                                   {hexahedra_and_prisms, "quadratic"},
                                   {plane_mix, "nonconforming"},
                                   {tetrahedra, "nonconforming"},
                                   {hexahedra, "nonconforming"}};

/// `tables` is TOML that follows the solver's keys.
Outcome run(const Mesh& mesh, const std::string& element, int refine, const std::string& tables,
            const Place& place = {}, Deliveries deliveries = {}) {
  const auto read = parse_case(
      fmt::format(
          "mesh = {{ file = 'm.msh', refine = {} }}\n"
          "problem = {{ physics = 'diffusion', element = '{}' }}\n[solver]\nrtol = 1e-11\n{}",
          refine, element, tables),
      "case");
  auto& given = dynamic_cast<DiffusionCase&>(*read);
  given.settings.placement = settings_at(place).placement;
  Outcome outcome = given.solve(mesh, options_at(place), deliveries);
  EXPECT_EQ(outcome.report.status, Status::converged) << outcome.report.message;
  EXPECT_THAT(outcome.report.attempts, testing::IsEmpty());
  return outcome;
}

double figure(const Outcome& outcome, const std::string& path, int place = 0) {
  for (const Finding& finding : outcome.findings) {
    if (fmt::format("{}", fmt::join(finding.keys, ".")) == path) return finding.values.at(place);
  }
  return std::nan("");
}

/// The case whose solution is `exact`, with unit conductivity.
std::string tables_for(const std::string& exact, const std::string& source,
                       const std::string& output = "") {
  return fmt::format(
      "[material.all]\nconductivity = 1\nsource = '{1}'\n[boundary.all]\nvalue = "
      "'{0}'\n[output]\nexact = '{0}'\n{2}",
      exact, source, output);
}

std::string smooth_tables(bool is_plane) {
  const std::string exact = is_plane ? "exp(x)*sin(2*y)" : "exp(x)*sin(2*y)*cos(z)";
  return tables_for(exact, (is_plane ? "3*" : "4*") + exact);
}

YOKE_SUITE(Diffusion, every_placement());

TEST_P(Diffusion, ReproducesALinearFieldOnDistortedCells) {
  for (const Kind& kind : every_kind) {
    SCOPED_TRACE(kind.name());
    // The mean of a rotated element over a face is that of its neighbour only if the face is flat.
    const bool is_rotated = kind.element == "nonconforming" && kind.filling != tetrahedra;
    const Mesh mesh = scrambled_mesh(kind.filling, 2, is_rotated ? 0 : 0.15);
    const double z = kind.is_plane() ? 0 : 0.4;
    const Outcome outcome =
        run(mesh, kind.element, kind.is_plane() || kind.element == "linear" ? 2 : 1,
            tables_for(kind.is_plane() ? "1 + x + 2*y" : "1 + x + 2*y - 3*z", "0",
                       fmt::format("probes.p = [0.3, 0.2, {}]", z)),
            GetParam(), {.fields = true});
    EXPECT_LT(figure(outcome, "errors.h1"), 1e-8);
    EXPECT_NEAR(figure(outcome, "probes.p.value"), 1.7 - 3 * z, 1e-9);
    EXPECT_NEAR(figure(outcome, "probes.p.gradient", 1), 2, 1e-8);
    EXPECT_EQ(outcome.mesh.cells(), outcome.cells);
    const auto& values = std::get<std::vector<double>>(outcome.fields.on_nodes[0].values);
    const auto& gradients = std::get<std::vector<double>>(outcome.fields.on_nodes[1].values);
    for (Index n = 0; n < outcome.mesh.nodes(); ++n) {
      ASSERT_NEAR(values[n], 1 + inner(outcome.mesh.positions[n], Position{1, 2, -3}), 1e-8);
      ASSERT_NEAR(gradients[3 * n], 1, 1e-6);
    }
  }
}

TEST_P(Diffusion, TakesEveryCoefficientAndBalancesTheFlows) {
  // u = x^2 + y z + 1, which quadratic elements hold exactly.
  const std::string tables = R"toml(
    [material.all]
    conductivity = ["1 + x", 2, 3]
    reaction = 5
    source = "5*(x^2 + y*z + 1) - 2 - 4*x"
    [boundary]
    xmin.value = "y*z + 1"
    xmax.convection = { coefficient = "2 + y", ambient = "2 + y*z + 4/(2 + y)" }
    ymin.value = "x^2 + 1"
    ymax.flux = "2*z"
    zmin.value = "x^2 + 1"
    all.flux = "3*y"
    [output]
    exact = "x^2 + y*z + 1")toml";
  for (const CellShape shape : {CellShape::hexahedron, CellShape::tetrahedron}) {
    const Outcome outcome =
        run(mesh_of({shape, {0, 0, 0}, {1, 1, 1}, {1, 2, 1}}), "quadratic", 2, tables, GetParam());
    EXPECT_LT(figure(outcome, "errors.h1"), 1e-8);
    const auto flow = [&](const char* side) {
      return figure(outcome, fmt::format("boundaries.{}.flow", side));
    };
    EXPECT_NEAR(flow("xmax"), 4, 1e-8);
    EXPECT_NEAR(flow("ymax"), 1, 1e-8);
    EXPECT_NEAR(flow("all"), 1.5, 1e-8);
    EXPECT_NEAR(flow("xmin"), 0, 0.02);
    EXPECT_NEAR(flow("ymin"), -1, 0.02);
    EXPECT_NEAR(flow("xmin") + flow("ymin") + flow("zmin"), -2.5, 1e-8);
    EXPECT_NEAR(figure(outcome, "extrema.value.max"), 3, 1e-8);
    EXPECT_EQ(figure(outcome, "extrema.value.max_at", 2), 1);
  }
}

TEST_P(Diffusion, SolvesAlikeWithEverySmootherCycleAndFormat) {
  const Mesh mesh = mesh_of({CellShape::quadrilateral, {0, 0, 0}, {1, 1, 0}, {2, 1, 1}});
  const auto error_with = [&](const std::string& solver) {
    return figure(run(mesh, "linear", 5, solver + "\n" + smooth_tables(true), GetParam()),
                  "errors.l2");
  };
  const double direct = error_with("method = 'direct'");
  for (const char* solver :
       {"", "preconditioner = 'amg'", "precision = 'single'", "format = 'csr-scalar'",
        "method = 'gmg'\ncycle = 'w'\nsmoother = 'jacobi'\nformat = 'csr-vector'",
        "method = 'gmg'\ncycle = 'f'\nsmoother = 'sor'\ncoarse = { method = 'cg', rtol = 0.01 }",
        "method = 'gmg'\ncycle = 'full'\nsmoother = 'chebyshev'"}) {
    EXPECT_NEAR(error_with(solver), direct, 1e-4 * direct) << solver;
  }
}

TEST_P(Diffusion, StepsInTimeWithSecondOrder) {
  // u = (1 + x^2) sin(t), with a conductivity that changes in time or not.
  for (const std::string k : {"1", "(1 + t)"}) {
    const auto error_with = [&](double step) {
      const std::string tables = fmt::format(R"toml(
        [material.all]
        conductivity = "{0}"
        capacity = 20
        source = "20*(1 + x^2)*cos(t) - 2*{0}*sin(t)"
        [boundary]
        xmin.value = "sin(t)"
        xmax.flux = "2*{0}*sin(t)"
        [time]
        end = 1
        step = {1}
        [output]
        exact = "(1 + x^2)*sin(t)")toml",
                                             k, step);
      const Mesh mesh = mesh_of({CellShape::triangle, {0, 0, 0}, {1, 1, 0}, {1, 1, 1}});
      return figure(run(mesh, "quadratic", 2, tables, GetParam()), "errors.l2");
    };
    EXPECT_NEAR(std::log2(error_with(0.2) / error_with(0.1)), 2, 0.2);
  }
}

TEST(Elements, ConvergeAtTheirOrdersInIterationsThatDoNotGrow) {
  for (const Kind& kind : every_kind) {
    SCOPED_TRACE(kind.name());
    const Mesh mesh = scrambled_mesh(kind.filling, 2, 0.1);
    const int refine = kind.is_plane() ? 3 : kind.element == "linear" ? 2 : 1;
    const std::string tables = "allow_direct = false\n" + smooth_tables(kind.is_plane());
    const Outcome coarse = run(mesh, kind.element, refine, tables);
    const Outcome fine = run(mesh, kind.element, refine + 1, tables);
    const int order = kind.element == "quadratic" ? 2 : 1;
    EXPECT_NEAR(std::log2(figure(coarse, "errors.h1") / figure(fine, "errors.h1")), order, 0.1);
    EXPECT_NEAR(std::log2(figure(coarse, "errors.l2") / figure(fine, "errors.l2")), order + 1, 0.2);
    EXPECT_LE(fine.report.iterations, coarse.report.iterations + 3);
  }
}

TEST(Refinement, KeepsTheShapeOfCurvedCells) {
  // The map is quadratic, and the integral of its determinant, 1 + x/2 - y z/5, is the volume.
  const auto bend = [](Position p) {
    return Position{p[0] + p[0] * p[0] / 4 + p[1] * p[1] / 5, p[1] + p[0] * p[2] / 2, p[2]};
  };
  for (const Filling filling : {quadrilaterals, triangles, all_solids}) {
    for (const CellOrder order : {CellOrder::second, CellOrder::second_incomplete}) {
      const Outcome outcome =
          run(curved(scrambled_mesh(filling, 2), order, bend), "linear", 1, tables_for("0", "1"));
      EXPECT_NEAR(figure(outcome, "boundaries.all.flow"), filling == all_solids ? -1.2 : -1.25,
                  1e-9);
    }
  }
}

TEST(Meshes, AreRefusedForAFlatOrFoldedCell) {
  for (const Filling filling : {triangles, hexahedra}) {
    Mesh mesh = scrambled_mesh(filling, 1);
    const std::span<const Index> nodes = mesh.blocks[0].nodes_of(0);
    Position& moved = mesh.positions[nodes[0]];
    moved =
        times(0.5, mesh.positions[nodes[1]] + mesh.positions[nodes[filling == triangles ? 2 : 6]]);
    EXPECT_THAT(
        [&] { run(mesh, "linear", 0, tables_for("0", "1")); },
        testing::ThrowsMessage<InputError>(testing::ContainsRegex("element 1, .* is degenerate")));
  }
}

}  // namespace
}  // namespace yoke
