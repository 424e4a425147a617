#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Sums over the sampled nodes, and the one figure that is of all rows.
struct Symptom {
  enum Total {
    dense_rows,
    coupled_rows,
    grounded_rows,    // Their sums have the sign of their diagonal, as with a mass term.
    opposed_rows,     // Their sums have the other sign.
    outweighed_rows,  // Their sums have the other sign, and half the size of their diagonal.
    fourth_order_rows,
    couplings,  // The sizes of the entries off the diagonal.
    // The same without each row's two largest, and without its four largest if it has more.
    couplings_off_line,
    couplings_off_plane,
    // Of a solid under a uniform dilatation: its energy is as its volume, and the forces on its
    // nodes are as its surface.
    energy,
    forces,
    // The moments of its nodes' positions, weighted by their energies.
    second_moment,
    first_moments,
    count = first_moments + 3
  };
  using Result = Totals<count>;
};

/// The positions of a solid's nodes, which its rotations hold. See `rigid_body_modes`.
struct NodePositions {
  int axes = 0;  // Zero if the system is not a solid.
  const double* rotations[2] = {};

  [[nodiscard]] YOKE_KERNEL double of(Index node, int axis) const {
    if (axis == 2) return rotations[1][node * axes];
    return axis == 0 ? rotations[0][node * axes + 1] : -rotations[0][node * axes];
  }
};

/// Counts the dense rows in a stretch of `stride` nodes, and examines one node of it.
struct ExamineStretch {
  MatrixView<double> a;
  int unknowns;
  Index stride;
  Index longest_sparse_row;
  NodePositions positions;

  YOKE_KERNEL Symptom::Result operator()(Index stretch, Lanes lanes) const {
    const Index first = stretch * stride;
    const Index nodes = smaller(stride, a.rows / unknowns - first);
    int dense = 0;
    for (Index i = first * unknowns + lanes.index; i < (first + nodes) * unknowns; i += lanes.count)
      dense += int{is_dense(i)};
    dense = lanes.sum(dense);
    Symptom::Result found;
    if (!lanes.first()) return found;
    found.value[Symptom::dense_rows] = dense;
    const Index node = first + static_cast<Index>(hash_of(stretch) % nodes);
    if (!is_dense(node * unknowns)) examine_row(node * unknowns, found.value);
    if (positions.axes > 0) examine_solid(node, found.value);
    return found;
  }

 private:
  [[nodiscard]] YOKE_KERNEL bool is_dense(Index i) const {
    return a.starts[i + 1] - a.starts[i] > longest_sparse_row;
  }

  /// Positive for an entry that opposes the diagonal, as all of a Laplacian's do.
  [[nodiscard]] YOKE_KERNEL double pull(Index k, double diagonal) const {
    return diagonal > 0 ? -a.values[k] : a.values[k];
  }

  YOKE_KERNEL void examine_row(Index i, double* found) const {
    const Index own = a.find(i, i);
    if (own < 0) return;
    const double diagonal = a.values[own];
    double pulls = 0;
    double pushes = 0;
    double largest[5] = {};
    Index nearest = i;
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      if (k == own) continue;
      double size = std::fabs(a.values[k]);
      const bool is_pull = pull(k, diagonal) > 0;
      (is_pull ? pulls : pushes) += size;
      if (size > largest[0]) nearest = is_pull ? a.column_of[k] : i;
      for (double& kept : largest) {
        const double displaced = smaller(kept, size);
        kept = larger(kept, size);
        size = displaced;
      }
    }
    if (largest[0] == 0 || nearest >= a.rows) return;
    const auto count = [&](Symptom::Total total, bool is_so) { found[total] = is_so ? 1 : 0; };
    const double surplus = std::fabs(diagonal) + pushes - pulls;
    count(Symptom::coupled_rows, true);
    count(Symptom::grounded_rows, surplus > 1e-4 * pulls);
    count(Symptom::opposed_rows, surplus < -1e-5 * pulls);  // Files often have only six digits.
    count(Symptom::outweighed_rows, surplus < -0.5 * std::fabs(diagonal));
    if (unknowns > 1) return;
    count(Symptom::fourth_order_rows, std::fabs(surplus) < 0.02 * pulls && pushes > 0.2 * pulls &&
                                          nearest != i && is_two_steps_wide(i, nearest, diagonal));
    const double off_line = pulls + pushes - largest[0] - largest[1];
    const bool has_third_axis = largest[4] > 1e-14 * largest[0];
    found[Symptom::couplings] = pulls + pushes;
    found[Symptom::couplings_off_line] = off_line;
    found[Symptom::couplings_off_plane] = off_line - (has_third_axis ? largest[2] + largest[3] : 0);
  }

  /// Whether row i has an entry for nearly all that its neighbour j pulls on, but not for all that
  /// j pushes. So it is in the square of a Laplacian. Elements of high order have entries of both
  /// signs too, but there a neighbour's row either lies within this one, or pulls on another
  /// element.
  [[nodiscard]] YOKE_KERNEL bool is_two_steps_wide(Index i, Index j, double diagonal) const {
    if (is_dense(j)) return false;
    double pulls[2] = {};  // Within row i's columns, and outside them.
    double pushes[2] = {};
    for (Index k = a.starts[j]; k < a.starts[j + 1]; ++k) {
      if (a.column_of[k] == j) continue;
      const int outside = a.find(i, a.column_of[k]) < 0 ? 1 : 0;
      (pull(k, diagonal) > 0 ? pulls : pushes)[outside] += std::fabs(a.values[k]);
    }
    return pulls[1] < 0.05 * pulls[0] && pushes[1] > 0.2 * pushes[0];
  }

  /// The dilatation is about the node itself, so that a support beside it exerts no great force.
  YOKE_KERNEL void examine_solid(Index node, double* found) const {
    const int axes = positions.axes;
    const auto from_node = [&](Index other, int axis) {
      return positions.of(other, axis) - positions.of(node, axis);
    };
    double energy = 0;
    double square = 0;
    for (int axis = 0; axis < axes; ++axis) {
      const Index i = node * axes + axis;
      if (is_dense(i)) return;
      double force = 0;
      for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
        const Index j = a.column_of[k];
        if (j >= a.rows) return;  // A ghost has no position here.
        const double term = a.values[k] * from_node(j / axes, j % axes);
        force += term;
        energy -= term * from_node(j / axes, axis) / 2;
      }
      square += force * force;
    }
    found[Symptom::energy] = energy;
    found[Symptom::forces] = std::sqrt(square);
    for (int axis = 0; axis < axes; ++axis) {
      const double position = positions.of(node, axis);
      found[Symptom::first_moments + axis] = energy * position;
      found[Symptom::second_moment] += energy * position * position;
    }
  }
};

}  // namespace yoke
