#pragma once

#include "yoke/fem/domain.hpp"
#include "yoke/physics/formula_table.hpp"

namespace yoke {

/// The slots of each region. On a boundary, `reaction` is the coefficient of convection, and
/// `source` the flux.
namespace diffusion_slot {
enum : int { conductivity, reaction = 3, capacity, source, ambient, value, count };
static_assert(count == slots_per_region);
inline constexpr unsigned conductivities = 7U << conductivity;
inline constexpr unsigned of_matrix = conductivities | 1U << reaction | 1U << capacity;
inline constexpr unsigned of_load = 1U << reaction | 1U << source | 1U << ambient;
}  // namespace diffusion_slot

/// A case's coefficients, tied to its mesh. The regions are the mesh's sets of groups, and then the
/// boundary tables. A fixed entity's condition is its table's region.
struct DiffusionModel {
  /// Gives the domain its fixed entities and its sides. Throws InputError for what does not fit.
  DiffusionModel(const Case& given, const Mesh& mesh, Domain& domain);

  FormulaTable formulas;
  Index first_boundary;
  // In time.
  bool matrix_changes = false;
  bool load_changes = false;
  /// Whether the conductivity differs widely within a coarse cell, which coarse meshes cannot
  /// follow.
  bool is_rough = false;
  /// Those whose field is known only up to a constant: a solid of each.
  std::vector<Index> floating_bodies;
  bool is_one_body = true;
};

}  // namespace yoke
