#pragma once

#include "yoke/methods/build.hpp"

// The three multigrid methods, from their settings.
namespace yoke {

/// A smaller system gains nothing by a hierarchy in reduced precision.
inline constexpr GlobalIndex least_reduced_entries = 200000;

template <class T>
SolverPtr<T> build_amg(const BuildRequest<T>& request);
template <class T>
SolverPtr<T> build_gmg(const BuildRequest<T>& request);
template <class T>
SolverPtr<T> build_auxiliary_space(const BuildRequest<T>& request);

/// How a hierarchy for this matrix is stored, when that precision is asked for.
Storage storage_for(Precision precision, const MatrixInfo& info);

}  // namespace yoke
