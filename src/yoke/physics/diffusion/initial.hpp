#pragma once

#include "yoke/physics/diffusion/model.hpp"

namespace yoke {

/// Collective: the initial values at the nodes. With the linear element, a cell that does not
/// resolve the formula, as around a small spot, gives its nodes the heat that it truly holds.
Vector<double> initial_field(const GivenFormula& given, const DiffusionModel& model,
                             const Space& space, const Tabulation& tables);

}  // namespace yoke
