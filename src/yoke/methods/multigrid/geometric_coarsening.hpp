#pragma once

#include "yoke/methods/multigrid/coarsening.hpp"

namespace yoke {

/// Geometric multigrid: the coarse space is the next one of `options.geometry`, which must outlive
/// the result.
template <class T>
std::unique_ptr<Coarsening<T>> make_geometric_coarsening(const AmgOptions& options);

}  // namespace yoke
