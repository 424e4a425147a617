#pragma once

#include <optional>

#include "yoke/parts/ranks.hpp"

// For a library that talks MPI by itself. The numbers are MPI's handles for Fortran.
namespace yoke {

/// Nothing for a process on its own.
std::optional<int> communicator_of(const Ranks& ranks);
/// That of this process alone. Nothing if there is no MPI, or if it has ended.
std::optional<int> own_communicator();

}  // namespace yoke
