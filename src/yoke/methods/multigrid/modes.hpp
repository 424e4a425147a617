#pragma once

#include <vector>

#include "yoke/parts/vector.hpp"

namespace yoke {

/// A basis of the near-null space: vectors that the matrix nearly annihilates, and that the coarse
/// levels must therefore represent. Each is called a mode.
template <class T>
using Modes = std::vector<Vector<T>>;

/// For each of a node's unknowns, the vector that is one there and zero elsewhere.
Modes<double> constant_modes(const LayoutPtr& rows, int unknowns);

/// Translations and rotations, for nodes whose first unknowns are displacements along the 2 or 3
/// axes. With six unknowns in 3D, the last three are angles, as in a shell. Any other unknowns get
/// constant modes, up to `largest_block` modes in all.
Modes<double> rigid_body_modes(const LayoutPtr& rows,
                               const std::vector<Vector<double>>& coordinates);

/// The modes in the precision T, each scaled to a largest absolute value of one. `map`, if given,
/// is a block diagonal matrix that is applied first.
template <class T, class In>
Modes<T> normalised_modes(const Modes<In>& modes, const Vector<double>& map = {});

}  // namespace yoke
