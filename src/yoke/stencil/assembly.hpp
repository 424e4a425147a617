#pragma once

#include "yoke/core/host_arrays.hpp"
#include "yoke/stencil/model.hpp"

// A stencil as a sparse system. Its rows are the unknowns, with x fastest.
namespace yoke::stencil {

Index row_of(const Box& unknowns, const Counts& index);
Counts corner_of(const Box& unknowns, Index row);

struct Rows {
  HostMatrix matrix;
  HostArray rhs;
  std::optional<HostArray> guess;
};

/// The rows from `first` to before `end`. Throws BadProblem.
Rows assemble(const Model& model, const Analysis& analysis, const Problem& problem, Index first,
              Index end);

/// The derivative and the residual of any stencil at `x`. They need not be finite.
Rows linearise(const Model& model, const Analysis& analysis, const Problem& problem,
               const Values& x);

}  // namespace yoke::stencil
