#pragma once

#include "yoke/physics/case/mesh_case.hpp"

// capacity du/dt - div(conductivity grad u) + reaction u = source.
namespace yoke {

struct DiffusionMaterial : NamedGroup {
  std::vector<GivenFormula> conductivity;  // None, one, or one for each axis.
  std::optional<GivenFormula> reaction;
  std::optional<GivenFormula> source;
  std::optional<GivenFormula> capacity;
};

struct Convection {
  GivenFormula coefficient;
  GivenFormula ambient;
};

/// A table with no condition only asks for the flow through its group.
struct DiffusionBoundary : NamedGroup {
  std::optional<GivenFormula> value;     // A Dirichlet condition, which excludes the other two.
  std::optional<GivenFormula> flux;      // A Neumann condition.
  std::optional<Convection> convection;  // A Robin condition.
};

struct DiffusionCase : MeshCase {
  void read_keys(const CaseSource& source, const CaseValues& values) override;
  [[nodiscard]] std::vector<DirichletValues> dirichlet_values() const override;
  [[nodiscard]] Outcome solve(const Mesh& mesh, const RunOptions& options,
                              Deliveries deliveries) const override;

  std::vector<DiffusionMaterial> materials;
  std::vector<DiffusionBoundary> boundaries;
  std::optional<GivenFormula> initial;
  std::optional<GivenFormula> exact;
};

Physics diffusion_physics();

}  // namespace yoke
