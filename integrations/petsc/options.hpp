// What Yoke takes from PETSc's options and their prefixes.
#pragma once

#include <map>
#include <string>

#include "calls.hpp"

namespace yoke::petsc {

/// Sorted, so that "preconditioner" does not undo "preconditioner.cycle".
using Settings = std::map<std::string, std::string>;

/// Adds each option -PREFIXyoke_KEY, and marks it as used.
void read_settings(PC pc, Settings& settings);

/// Whether it is a part of one of PETSc's preconditioners, and so need not be accurate.
bool is_inner_solver(KSP ksp);

}  // namespace yoke::petsc
