#pragma once

#include "yoke/methods/multigrid/hierarchy.hpp"

namespace yoke {

/// A partial set-up for new values of the matrix, which reuses the transfers. `finest`, with its
/// `rescaling`, becomes the finest level, and new Galerkin products follow down to the first old
/// level that still fits. Returns false if the transfers are too stale for that, and the hierarchy
/// must then not be used again.
template <class T, class S>
[[nodiscard]] bool refresh_hierarchy(Hierarchy<T, S>& hierarchy, LevelMatrix<S> finest,
                                     const AmgOptions& options);

}  // namespace yoke
