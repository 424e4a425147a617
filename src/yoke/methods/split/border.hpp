#pragma once

#include "yoke/methods/build.hpp"
#include "yoke/methods/split/field.hpp"

namespace yoke {

/// Block elimination for [A E; F G], where the `border` has a few rows and `rest` all others. The
/// solver for A comes from `build`, with the settings of `request`. It is applied to each column of
/// E once, which gives the small dense Schur complement that is exact for that solver. A may be
/// singular, as with a multiplier for the mean.
SolverPtr<double> make_bordered(const BuildRequest<double>& request, FieldRows rest,
                                FieldRows border,
                                SolverPtr<double> (*build)(const BuildRequest<double>&));

}  // namespace yoke
