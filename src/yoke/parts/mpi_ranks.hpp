#pragma once

#ifdef YOKE_WITH_MPI
#include <mpi.h>

#include "yoke/parts/ranks.hpp"

namespace yoke {

/// Collective. Works on a duplicate of `communicator`.
RanksPtr make_mpi_ranks(MPI_Comm communicator);

}  // namespace yoke
#endif
