#pragma once

#include "yoke/core/host_arrays.hpp"
#include "yoke/parts/ranks.hpp"

namespace yoke {

enum class Transposition { none, plain, conjugate };

/// Collective: this rank's rows of the transpose of a square matrix, of which each rank gives the
/// next consecutive rows. Throws InputError if its columns are in pages.
HostMatrix transposed(const HostMatrix& matrix, Ranks& ranks, bool conjugates = false);

}  // namespace yoke
