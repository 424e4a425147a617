#pragma once

#include "yoke/methods/multigrid/amg.hpp"

// Near-null spaces for matrices whose smoothest vectors have so little energy that the usual modes
// are not accurate enough. Both functions are collective, and take a symmetric scalar matrix.
namespace yoke {

/// The modes, or else constants, for unknowns whose units differ a little from row to row.
Modes<double> rescaled_modes(const Matrix<double>& a, const Modes<double>* modes);

/// For a matrix of fourth order, whose coarse levels
/// must represent slopes as well as constants. With no coordinates at hand, the slopes come from
/// smooth random functions on the matrix's graph, whose span holds all linear functions near any
/// node. `options` are those of the matrix's own hierarchy.
Modes<double> bending_modes(const Matrix<double>& a, const AmgOptions& options);

}  // namespace yoke
