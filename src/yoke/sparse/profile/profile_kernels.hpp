#pragma once

#include "yoke/sparse/block_kernels.hpp"

namespace yoke {

/// What rounding may leave of a sum that should vanish, as a share of the sum of its terms' sizes.
inline constexpr double rounding_share = 1e-14;

/// Runs the kernel make(part, its MatrixView or ScalarRows) on each scalar row.
template <class MakeKernel>
void for_each_scalar_row(const Matrix<double>& a, int lanes, const MakeKernel& make) {
  const auto of_scalars = [&](int p) { return make(p, a[p]); };
  const auto of_blocks = [&](int p) { return make(p, ScalarRows<double>{a[p]}); };
  a.block_rows() == 1 ? for_each_row(*a.rows(), of_scalars, lanes)
                      : for_each_row(*a.scalar_rows(), of_blocks, lanes);
}

/// A row is called coupled unless it is empty, its diagonal dominates it, or it is a constraint,
/// with next to no diagonal. The size of those others is a matter of units alone.
struct Survey {
  enum Total {
    positive,
    negative,
    outweighed,
    constraints,
    balance,  // The coupled rows that add up to zero, less those that do not.
    opposed,  // Coupled rows whose sum opposes their diagonal, as no fixed value would make it.
    shifts,   // Those sums, each as a share of its diagonal.
    unlike_diffusion,  // Rows with sizeable entries that have the sign of their diagonal.
    weakly_grounded,   // Rows whose sum is little of their diagonal, or opposes it.
    largest,
    inverse_smallest,
    largest_coupled,
    inverse_smallest_coupled,
    // Of each row's strongest entry left of the diagonal, and of that or its grounding.
    inverse_weakest_link,
    inverse_weakest_anchor,
    strongest_grounding
  };
  using Result = Totals<9, 7>;
};

/// Here and below, `Rows` is a MatrixView or ScalarRows.
template <class Rows>
struct SurveyRows {
  Rows a;
  LocalNumbering numbering;
  double* scales;
  double* root_scales;  // Above zero only for a coupled row.
  double* groundings;   // The size of each row's sum, or infinity if its diagonal dominates.

  YOKE_KERNEL Survey::Result operator()(Index i, Lanes lanes) const {
    const GlobalIndex row = numbering.first + i;
    double diagonal = 0;
    double sum = 0;
    double sizes = 0;
    double size = 0;
    double link = 0;
    for_each_entry(a, i, lanes, [&](Index j, double value) {
      diagonal += j == i ? value : 0;
      sum += value;
      sizes += std::fabs(value);
      size = larger(size, std::fabs(value));
      const bool is_left = j < numbering.own ? j < i : numbering.global(j) < row;
      link = larger(link, is_left ? std::fabs(value) : 0.0);
    });
    diagonal = lanes.sum(diagonal);
    sum = lanes.sum(sum);
    sizes = lanes.sum(sizes);
    size = lanes.max(size);
    link = lanes.max(link);
    if (!lanes.first()) return {};
    const bool opposes = (sum < 0) != (diagonal < 0);
    const double net = opposes ? -std::fabs(sum) : std::fabs(sum);
    // The entries with the diagonal's sign add up to half of this, the diagonal included.
    const bool is_diffusive = sizes + net <= 2.4 * std::fabs(diagonal);
    sum = std::fabs(sum);
    const bool balanced = sum <= rounding_share * sizes;
    const bool dominant = sizes < 1.5 * std::fabs(diagonal);
    const bool constraint = std::fabs(diagonal) < 0.01 * size;
    const bool coupled = sizes > 1.9 * std::fabs(diagonal) && !constraint;
    const double scale = scales[i] = size > 0 ? 1 / larger(size, 1e-308) : 0;
    root_scales[i] = coupled ? std::sqrt(scale) : -std::sqrt(scale);
    const double grounding = groundings[i] = dominant ? HUGE_VAL : balanced ? 0 : sum;
    const double inverse_link = 1 / link;
    const auto count = [](bool is_so) { return is_so ? 1.0 : 0.0; };
    const bool is_shifted = coupled && !balanced && opposes;
    return {{count(diagonal > 0), count(diagonal < 0), count(size > 2 * std::fabs(diagonal)),
             count(constraint), count(coupled && balanced) - count(coupled && !balanced),
             count(is_shifted), is_shifted ? smaller(1.0, sum / std::fabs(diagonal)) : 0,
             count(!is_diffusive), count(!(net > 0.1 * std::fabs(diagonal))), size, scale,
             coupled ? size : 0, coupled ? scale : 0, row > 0 ? inverse_link : 0,
             grounding > link ? 1 / grounding : inverse_link, grounding}};
  }
};

struct CountEmptyRows {
  const double* row_scales;
  YOKE_KERNEL Totals<1> operator()(Index i) const { return {{row_scales[i] == 0 ? 1.0 : 0.0}}; }
};

/// Notes that `coupling` holds the rows that are on no island. Returns the sum of the ratios of
/// each row's size to what holds it.
struct RaiseHolds {
  const Index* islands;  // Null if there are none.
  const double* row_scales;
  double coupling;
  double stiffest;
  double* holds;

  YOKE_KERNEL Totals<1> operator()(Index i) const {
    if (islands == nullptr || islands[i] < 0) holds[i] = larger(holds[i], coupling);
    return {{row_scales[i] > 0 ? smaller(1 / row_scales[i], stiffest) / holds[i] : 0}};
  }
};

/// Couplings down to this share of a row are those of any mesh.
inline constexpr double usual_coupling = 1e-2;

/// The size of an entry between two coupled rows, as a share of the smaller row; else zero.
YOKE_KERNEL double share_of_entry(double value, double root_scale, double other_root_scale) {
  const double root = larger(root_scale, other_root_scale);
  return smaller(root_scale, other_root_scale) > 0 ? std::fabs(value) * root * root : 0;
}

struct Probe {
  enum Total {
    plain,
    conjugated,
    squares,
    towering,
    unlinked,             // Coupled rows with no usual coupling left of the diagonal.
    inverse_least_share,  // Of the entries that are more than rounding.
    last_coupled          // That row's number, plus one.
  };
  using Result = Totals<5, 2>;
};

/// Sums the scaled entries with random weights that change sign across the diagonal, which cancels
/// if the matrix is symmetric, and needs no transpose; and again with every other row negated. Also
/// sums their squares, and counts the rows that are much larger than one that they touch.
template <class Rows>
struct ProbeSymmetry {
  Rows a;
  LocalNumbering numbering;
  const double* root_scales;

  YOKE_KERNEL Probe::Result operator()(Index i, Lanes lanes) const {
    const GlobalIndex row = numbering.first + i;
    const double own = root_scales[i];
    double probe = 0;
    double squares = 0;
    double size = 0;
    double link = 0;
    double least = 1;
    for_each_entry(a, i, lanes, [&](Index j, double value) {
      const GlobalIndex column = numbering.global(j);
      const double other = root_scales[j];
      // An entry in the column of an empty row has no mirror image.
      const double scaled = value * own * (other != 0 ? other : own);
      const int side = int{row < column} - int{row > column};
      // Unsigned, since the product of two large numbers may wrap around.
      probe += scaled * side * noise_of(std::uint64_t(row) * column + row + column);
      squares += scaled * scaled;
      size = larger(size, std::fabs(scaled));
      const double share = share_of_entry(value, own, other);
      link = larger(link, side < 0 ? share : 0.0);
      least = smaller(least, share > rounding_share ? share : 1.0);
    });
    const bool towers = lanes.max(size) > 1.5;
    const bool is_unlinked = lanes.max(link) <= usual_coupling && own > 0;
    return {{probe, row % 2 == 0 ? probe : -probe, squares, towers && lanes.first() ? 1.0 : 0.0,
             is_unlinked && lanes.first() ? 1.0 : 0.0, 1 / least, own > 0 ? row + 1.0 : 0.0}};
  }
};

/// Values of either sign, from 1/2 to 1 in size, so that none hides a row's largest entry.
struct FillWithProbe {
  double* x;
  GlobalIndex first;
  YOKE_KERNEL void operator()(Index i) const {
    const double noise = noise_of(first + i);
    x[i] = (noise + std::copysign(1.0, noise)) / 2;
  }
};

/// Two unlike vectors of noise, times the root of each row's scale.
struct FillWithScaledNoise {
  const double* row_scales;
  GlobalIndex first;
  double* u;
  double* v;
  YOKE_KERNEL void operator()(Index i) const {
    const double noise = noise_of(first + i);
    u[i] = noise * std::sqrt(row_scales[i]);
    v[i] = noise * u[i];
  }
};

/// Lowers each row's scale to one over its value in a product. Returns the largest such value, and
/// the largest scale.
struct FitRowScales {
  const double* product;
  double* scales;
  YOKE_KERNEL Totals<0, 2> operator()(Index i) const {
    const double size = larger(std::fabs(product[i]), scales[i] > 0 ? 1 / scales[i] : 0);
    scales[i] = size > 0 ? 1 / larger(size, 1e-308) : 0;
    return {{size, scales[i]}};
  }
};

}  // namespace yoke
