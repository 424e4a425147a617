#pragma once

#include <HYPRE.h>
#include <HYPRE_IJ_mv.h>
#include <HYPRE_parcsr_ls.h>

#include <memory>
#include <span>
#include <type_traits>

#include "yoke/core/host_arrays.hpp"
#include "yoke/parts/ranks.hpp"

// What every program that calls hypre needs. All of it is collective.
namespace yoke::bench {

inline constexpr int hypre_max_iterations = 1000;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, HYPRE_Int (*)(Handle)>;

/// The rows or columns that this rank has.
struct OwnRange {
  Index first = 0;
  Index count = 0;
};

/// `own` has this rank's rows, with global columns.
Owned<HYPRE_IJMatrix> make_matrix(const HostMatrix& own, Index first_row, OwnRange columns);
Owned<HYPRE_IJVector> make_vector(std::span<const double> own, Index first_row);

HYPRE_ParCSRMatrix storage_of(const Owned<HYPRE_IJMatrix>& matrix);
HYPRE_ParVector storage_of(const Owned<HYPRE_IJVector>& vector);

/// It stops on the 2-norm of the true residual.
HYPRE_Solver create_cg(double tolerance);

double time_when_all_arrive();

/// Runs `program` between the start and the end of MPI and hypre, and returns its exit code.
int with_hypre(int argc, char** argv, int (*program)(int, char**, const RanksPtr&));

}  // namespace yoke::bench
