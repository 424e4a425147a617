#pragma once

#include "yoke/physics/case/case.hpp"
#include "yoke/stencil/model.hpp"

// An equation in finite differences on a uniform grid, which takes the place of a mesh.
namespace yoke {

struct StencilCase : Case {
  void read(const CaseSource& source) override;
  /// Solves with the generated multigrid or, where that cannot, with the sparse solvers.
  [[nodiscard]] Outcome run(const RunOptions& options, Deliveries deliveries) const override;
  [[nodiscard]] FieldFormat field_format() const override;
  void write_fields(const std::filesystem::path& file, const Outcome& outcome) const override;
  [[nodiscard]] std::vector<double> points_of(const Outcome& outcome) const override;
  [[nodiscard]] SummaryLine describe_cells(const Outcome& outcome) const override;

  stencil::Model model;
  stencil::Analysis analysis;
  double read_seconds = 0;
};

Physics stencil_physics();

}  // namespace yoke
