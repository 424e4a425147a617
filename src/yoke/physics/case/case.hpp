#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "yoke/core/settings.hpp"
#include "yoke/expr/formula.hpp"
#include "yoke/fem/elements/element_kind.hpp"
#include "yoke/mesh/box.hpp"
#include "yoke/physics/magnetics/bh_curve.hpp"

// What a case file says, checked as far as that can be done without the mesh. Each `where` starts
// a message about its item, such as "plate.toml: line 12: material.all.source".
namespace yoke {

struct GivenFormula {
  Formula formula;
  std::string where;
};

/// One for each axis, or none.
using GivenVector = std::vector<GivenFormula>;

struct NamedGroup {
  std::string group;  // A name, a number or "all".
  std::string where;
};

enum class Physics { diffusion, magnetostatics, elasticity, elastodynamics, stencil };

struct MaterialTable {
  std::string group;  // A name, a number or "all".
  std::string where;
  std::vector<GivenFormula> conductivity;  // None, one, or one for each axis.
  std::optional<GivenFormula> reaction;
  std::optional<GivenFormula> source;
  std::optional<GivenFormula> capacity;

  std::optional<GivenFormula> relative_permeability;  // It excludes the next.
  std::vector<BhKnot> bh_curve;
  std::filesystem::path bh_file;
  GivenVector current_density;
  GivenVector remanence;

  std::optional<GivenFormula> young;
  std::optional<GivenFormula> poisson;
  std::optional<GivenFormula> density;
  std::optional<GivenFormula> expansion;
  GivenVector body_force;
};

struct Convection {
  GivenFormula coefficient;
  GivenFormula ambient;
};

/// `value` excludes the other two. A table with none of them only asks for its flow.
struct BoundaryTable {
  std::string group;
  std::string where;
  std::optional<GivenFormula> value;
  std::optional<GivenFormula> flux;
  std::optional<Convection> convection;

  GivenVector tangential;  // None stands for zero, unless it is free.
  bool is_free = false;

  std::array<std::optional<GivenFormula>, 3> displacement;
  GivenVector traction;
  GivenVector force;  // A total, spread evenly over the group.
  std::optional<GivenFormula> pressure;
};

/// It has an inlet and an outlet, or an axis.
struct CoilTable {
  std::string group;
  std::string where;
  double ampere_turns = 0;
  double turns = 1;
  std::optional<NamedGroup> inlet;
  std::optional<NamedGroup> outlet;
  std::optional<Position> axis;  // A direction, through the coil's centroid. It is not zero.
};

struct NonlinearSettings {
  double rtol = 1e-8;
  int max_iterations = 50;
};

struct Probe {
  std::string name;
  std::string where;
  std::vector<double> position;  // Two or three coordinates.
};

struct TimeSpan {
  double end = 0;
  std::optional<double> step;
};

struct Dynamics {
  GivenVector displacement;  // At the start, as is the next.
  GivenVector velocity;
  bool is_single = false;
  std::string step_where;
  std::optional<int> output_every;  // Steps between the files of a series.
  std::optional<std::filesystem::path> checkpoint_file;
  std::optional<int> checkpoint_every;  // In steps.
};

/// What a plane mesh stands for: a thin sheet, or a section of a long body.
enum class Plane { stress, strain };

/// What to do with bodies that touch but share no nodes.
enum class Touching { refused, apart };

struct Case;
struct StencilCase;

struct Statics {
  std::optional<Plane> plane;
  std::string plane_where;
  std::optional<GivenFormula> temperature;  // It excludes the next.
  std::shared_ptr<const Case> heat;         // Of diffusion, on the same coarse mesh.
  std::optional<GivenFormula> reference_temperature;
  GivenVector exact;
};

struct Case {
  std::string name;  // Starts a message about the whole of it.

  std::optional<Box> box;  // Else the file.
  std::filesystem::path mesh_file;
  int refine = 0;
  double scale = 1;
  Touching touching = Touching::refused;

  Physics physics = Physics::diffusion;
  ElementKind element = ElementKind::linear;
  std::string element_where;
  bool names_element = false;
  // Both are in the order in which the user gave them.
  std::vector<MaterialTable> materials;
  std::vector<BoundaryTable> boundaries;
  std::vector<CoilTable> coils;
  GivenVector gravity;  // An acceleration, which acts on each density.

  std::optional<TimeSpan> time;
  std::optional<GivenFormula> initial;
  Statics statics;
  Dynamics dynamics;
  std::shared_ptr<const StencilCase> stencil;  // It has a grid in place of the mesh.

  Settings settings;
  NonlinearSettings nonlinear;

  std::vector<Probe> probes;
  std::optional<GivenFormula> exact;
  GivenVector exact_potential;
  std::vector<NamedGroup> forces;
  std::optional<std::filesystem::path> output_file;
  std::optional<std::filesystem::path> matrix_file;
  std::optional<std::filesystem::path> rhs_file;
  std::optional<std::filesystem::path> gradient_file;
  std::optional<std::filesystem::path> coords_file;
};

}  // namespace yoke
