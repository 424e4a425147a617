#pragma once

#include "yoke/core/host_arrays.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

/// Whether any of the problem's matrix, vectors and modes is complex.
bool is_complex(const Problem& problem);

/// The real system of twice the size, with each unknown's real and imaginary part adjacent.
/// An entry becomes the block [re -im; im re], so a Hermitian matrix becomes symmetric, and
/// 2-norms are kept. A mode v becomes two, v and iv. Coordinates are dropped.
HostSystem real_form(const HostSystem& system);
Problem real_form(const Problem& problem);

/// The complex vectors that solutions of `real_form` stand for.
HostArray complex_form(const HostArray& interleaved);

}  // namespace yoke
