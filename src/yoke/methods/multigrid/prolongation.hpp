#pragma once

#include <vector>

#include "yoke/methods/multigrid/aggregation.hpp"

// Smoothed aggregation after Vaněk, Mandel and Brezina, "Algebraic multigrid by smoothed
// aggregation for second and fourth order elliptic problems", cut to a few aggregates a node.
namespace yoke {

/// Vectors that the matrix nearly annihilates.
template <class T>
using Modes = std::vector<Vector<T>>;

template <class T>
struct Prolongation {
  Matrix<T> matrix;
  Modes<T> coarse_modes;  // Those that it takes to the fine modes.
};

/// For one mode: a Jacobi step with the couplings from `threshold` on, the others lumped.
template <class T>
Prolongation<T> scalar_prolongation(const Couplings<T>& couplings, const Aggregates& aggregates,
                                    double threshold);

/// For several modes or a matrix of blocks: a step of `weight` with the equilibrated matrix `a`.
template <class T>
Prolongation<T> block_prolongation(const Matrix<T>& a, const Couplings<T>& couplings,
                                   const Modes<T>& modes, const Aggregates& aggregates,
                                   double weight);

}  // namespace yoke
