#pragma once

#include <string>

namespace yoke {

class SystemProfile;

/// What an expert would call a system, as far as that decides the method.
enum class SystemKind {
  dominant,   // Each row's sum is a good part of its diagonal, as after a short time step.
  diffusion,  // About an M-matrix, symmetric or not.
  solid,      // Definite, with several unknowns a node and known rigid-body modes.
  definite,   // Any other that may be.
  edges,
  wave,  // Helmholtz's or Maxwell's equations.
  flow_jacobian,
  reservoir,
  stokes,
  navier_stokes,
  darcy,
  multipliers,
  bordered,     // It has a few dense rows.
  constrained,  // Any other saddle point, such as a KKT matrix.
  general
};

/// Collective. Of a plain definite matrix, it reads only the lengths of the rows.
SystemKind recognise(const SystemProfile& profile);

/// What the matrix is, as a reason for a choice: "symmetric, with ...".
std::string describe(const SystemProfile& profile, SystemKind kind);

/// What the user could give or change, once every method has failed. Empty if nothing is known.
std::string advice_for(const SystemProfile& profile, SystemKind kind);

}  // namespace yoke
