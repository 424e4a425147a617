#pragma once

#include <memory>

#include "yoke/methods/direct/sparse_factors.hpp"

namespace yoke {

class MumpsTeam;

/// Amestoy, Duff, Koster and L'Excellent, "A fully asynchronous multifrontal solver using
/// distributed dynamic scheduling". Large factors are spread over the team.
std::unique_ptr<SparseFactors> analyse_with_mumps(const FactorMatrix& matrix, MumpsTeam& team);

// Forecasts. Flops and entries are counted in real numbers.
double mumps_ordering_seconds(double rows, double entries);
double mumps_factor_seconds(double rows, double flops, double factor_entries, int ranks = 1);

}  // namespace yoke
