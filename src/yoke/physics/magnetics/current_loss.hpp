#pragma once

#include "yoke/fem/space.hpp"
#include "yoke/physics/magnetics/model.hpp"

// Whether a current can flow as it is given. All of it is collective.
namespace yoke {

/// The load of a current density, and the part of it that has divergence.
struct SplitLoad {
  Vector<double> given;
  Vector<double> lost;
};

/// Throws InputError if more is lost than the facets of the conductor explain.
void check_continuity(const Space& space, const Conductor& conductor, const SplitLoad& load);

/// The uniform potentials that no fixed edge opposes. They have no curl, so a load must do no work
/// on them: by Ampere's law, no net current passes between periodic or free sides.
std::vector<Vector<double>> free_uniform_potentials(const Space& space);

/// The integral of a current's size, as far as its load tells.
double amount_of(const Space& space, const Vector<double>& load);

}  // namespace yoke
