#pragma once

#include "yoke/expr/timeline.hpp"
#include "yoke/fem/adaptive_quadrature.hpp"
#include "yoke/fem/domain/domain.hpp"
#include "yoke/physics/case/formula_table.hpp"

namespace yoke {

struct DiffusionCase;
struct DiffusionMaterial;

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
  DiffusionModel(const DiffusionCase& given, const Mesh& mesh, Domain& domain);

  /// The values towards which sources, fluxes, reactions and convection drive the field at this
  /// time. It is infinite on a side where they heat or cool without limit, and may be empty.
  [[nodiscard]] Interval driven_range(double time) const;

  FormulaTable formulas;
  Index first_boundary;
  /// Each table's source or flux, and the keys of its total in the report.
  std::vector<RegionalFormula> loads;
  std::vector<std::vector<std::string>> keys_of_loads;
  /// The reactions and the coefficients of convection, and each of the latter times its ambient
  /// value.
  std::vector<RegionalFormula> coefficients;
  std::vector<RegionalFormula> ambient_loads;
  bool has_reaction = false;  // Or convection.
  bool has_reaction_in_solids = false;

  std::optional<Timeline> timeline;
  bool matrix_changes = false;
  bool load_changes = false;
  /// Whether the conductivity differs widely within a coarse cell, which coarse meshes cannot
  /// follow.
  bool is_rough = false;

  struct Body {
    Index solid;  // Its first.
    bool has_fixed_value = false;
  };
  std::vector<Body> bodies;
  std::vector<Index> body_of_solid;
  std::vector<std::string> names_of_regions;  // Of the solids', as "the group steel".

 private:
  struct Drive {
    Extent places;
    std::vector<Instruction> reaction;
    std::vector<Instruction> source;
    std::vector<Instruction> ambient;
  };

  void add_loads(const DiffusionCase& given, const Mesh& mesh);
  void add_drives(const DiffusionCase& given, std::span<const DiffusionMaterial> materials,
                  std::span<const Extent> extents);
  void add_timeline(const DiffusionCase& given, std::span<const DiffusionMaterial> materials,
                    std::span<const Extent> extents);
  void find_bodies(const Domain& domain);

  std::vector<Drive> drives_;
};

}  // namespace yoke
