#pragma once

#include "yoke/fem/sizing.hpp"
#include "yoke/physics/case.hpp"
#include "yoke/solve/deployment.hpp"

namespace yoke {

/// What any case on a mesh starts with: its devices, and the coarse mesh cut among the ranks.
/// All of it is collective.
class Discretisation {
 public:
  /// Throws ResourceError, before any refinement, if the case cannot fit in memory.
  Discretisation(const Case& given, const Mesh& mesh, const RunOptions& options);

  [[nodiscard]] Deployment& deployment() { return deployment_; }
  [[nodiscard]] Domain& domain() { return *domain_; }
  [[nodiscard]] GlobalIndex cells() const { return std::llround(forecast_.cells); }
  /// That cutting the mesh took.
  [[nodiscard]] double seconds() const { return seconds_; }

  /// Plans where this rank's unknowns go.
  void settle(const Numbering& numbering);
  /// By the plan as it now is.
  [[nodiscard]] LayoutPtr lay_out() const {
    return deployment_.plan().lay_out(own_rows_, 1, ranks_);
  }

 private:
  void check_memory(const Case& given);

  RanksPtr ranks_;
  Forecast forecast_;
  SystemSize footprint_;
  Deployment deployment_;
  std::vector<double> weights_;
  std::optional<Domain> domain_;
  RowProfile own_rows_;
  double seconds_ = 0;
};

}  // namespace yoke
