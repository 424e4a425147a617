#pragma once

#include "yoke/fem/domain/sizing.hpp"
#include "yoke/fem/space.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/physics/case/mesh_case.hpp"
#include "yoke/staging/device_plan.hpp"

namespace yoke {

/// What a physics works with once the mesh is refined on the devices. If a GPU runs out of memory,
/// the next try gets a new one.
struct Workspace {
  const Space& space;
  LevelPlacer placer;
  Device& cpu;
  Outcome& outcome;  // Its assembly time starts with all that led up to the space.
};

/// What any case on a mesh starts with: its devices, and the coarse mesh cut among the ranks.
/// All of it is collective.
class Discretisation {
 public:
  /// Throws ResourceError, before any refinement, if the case cannot fit in memory, and InputError
  /// for a mesh that `check_mesh` refuses. `given` must outlive it.
  Discretisation(const MeshCase& given, const Mesh& mesh, const RunOptions& options);

  [[nodiscard]] Domain& domain() { return *domain_; }
  /// For a scalar case on the same mesh: one that is numbered alike, with nothing fixed yet.
  [[nodiscard]] Domain scalar_domain(const MeshCase& given, const Mesh& mesh) const;

  /// Once the model has marked the domain: numbers the unknowns, refines the mesh on the devices
  /// and calls `work`, again with less on the GPUs if one runs out of memory. Then it completes the
  /// report.
  using Work = std::function<void(const Workspace&)>;
  Outcome run(const Work& work);

 private:
  void check_memory();

  const MeshCase& given_;
  RanksPtr ranks_;
  Forecast forecast_;
  SystemSize footprint_;
  DevicePlan device_plan_;
  std::vector<double> weights_;
  std::optional<Domain> domain_;
  Stopwatch watch_;
};

}  // namespace yoke
