#pragma once

#include "yoke/solve/caller_array.hpp"
#include "yoke/sparse/block_kernels.hpp"
#include "yoke/sparse/row_order.hpp"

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
    largest,
    inverse_smallest,
    largest_coupled,
    inverse_smallest_coupled,
    // Of each row's strongest entry left of the diagonal, and of that or its grounding.
    inverse_weakest_link,
    inverse_weakest_anchor,
    strongest_grounding
  };
  using Result = Totals<6, 7>;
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
    return {{count(diagonal > 0), count(diagonal < 0), count(size > 2 * std::fabs(diagonal)),
             count(constraint), count(coupled && balanced) - count(coupled && !balanced),
             count(coupled && !balanced && opposes), size, scale, coupled ? size : 0,
             coupled ? scale : 0, row > 0 ? inverse_link : 0,
             grounding > link ? 1 / grounding : inverse_link, grounding}};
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
      const double scaled = value * own * other;
      const int side = int{row < column} - int{row > column};
      probe += scaled * side * noise_of(row * column + row + column);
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

struct ClearEmptyRows {
  const double* row_scales;
  double* r;
  YOKE_KERNEL void operator()(Index i) const { r[i] = row_scales[i] != 0 ? r[i] : 0; }
};

/// r = b - A x, and the squared norms of r and of what rounding cannot explain of it, row by row:
/// first as they are, then with scaled rows. Last is that of |A||x| + |b|, with scaled rows.
/// Factors keep the squares in range.
struct WeighResidual {
  const double* row_scales;
  double plain_factor;
  double scaled_factor;
  bool drops_noise;  // Whether r gets a zero where it is only rounding.
  double* r;

  YOKE_KERNEL Totals<5> operator()(Index i, double scale, double residual, double terms) const {
    r[i] = drops_noise && std::fabs(residual) <= 5e-16 * terms ? 0 : residual;
    const double excess = larger(0.0, std::fabs(residual) - rounding_share * terms);
    const auto square = [](double value) { return value * value; };
    return {{square(residual * plain_factor), square(excess * plain_factor),
             square(residual * scale * scaled_factor), square(excess * scale * scaled_factor),
             square(terms * scale * scaled_factor)}};
  }
};

template <class Rows>
struct MeasureResidual {
  Rows a;
  const double* b;
  const double* x;
  WeighResidual weigh;

  YOKE_KERNEL Totals<5> operator()(Index i, Lanes lanes) const {
    const double rhs = b[i];
    const double scale = weigh.row_scales[i];
    double sum = 0;
    double sizes = 0;
    for_each_entry(a, i, lanes, [&](Index j, double value) {
      sum += value * x[j];
      sizes += std::fabs(value * x[j]);
    });
    const double residual = rhs - lanes.sum(sum);
    const double terms = std::fabs(rhs) + lanes.sum(sizes);
    return lanes.first() ? weigh(i, scale, residual, terms) : Totals<5>{};
  }
};

/// For a residual that a function has left in r. Without the entries, a row's size times its own
/// unknown stands for |A||x|.
struct MeasureGivenResidual {
  const double* b;
  const double* x;
  WeighResidual weigh;

  YOKE_KERNEL Totals<5> operator()(Index i) const {
    const double scale = weigh.row_scales[i];
    return weigh(i, scale, weigh.r[i], std::fabs(b[i]) + (scale > 0 ? std::fabs(x[i]) / scale : 0));
  }
};

/// r = b - A x as if in twice the precision: Ogita, Rump and Oishi, "Accurate sum and dot product".
/// r may be b.
template <class Rows>
struct CompensatedResidual {
  Rows a;
  const double* b;
  const double* x;
  double* r;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    double sum = lanes.first() ? b[i] : 0;
    double lost = 0;
    for_each_entry(a, i, lanes, [&](Index j, double value) {
      // A compiler would fuse a plain product with the sum, which would then round otherwise.
      const double term = std::fma(-value, x[j], 0.0);
      const double next = sum + term;
      const double taken = next - sum;
      lost += (sum - (next - taken)) + (term - taken) + std::fma(-value, x[j], -term);
      sum = next;
    });
    // Rounded to one coarse grid, the lanes' sums add up exactly.
    const double grid = 128 * lanes.max(std::fabs(sum));
    const double coarse = (grid + sum) - grid;
    const double residual = lanes.sum(coarse) + lanes.sum((sum - coarse) + lost);
    if (lanes.first()) r[i] = residual;
  }
};

/// The squared norms of factor * z, and of that with each row weighed by its size over the weakest
/// coupling's.
struct WeighByStiffness {
  const double* z;
  const double* row_scales;
  double factor;
  double weakest;
  double stiffest;

  YOKE_KERNEL Totals<2> operator()(Index i) const {
    const double size = row_scales[i] > 0 ? smaller(1 / row_scales[i], stiffest) : 0;
    const double value = factor * z[i];
    const double weighed = value * smaller(larger(1.0, size / weakest), 1e100);
    return {{value * value, weighed * weighed}};
  }
};

/// On a regular grid all rows round alike, so a part of it has the sign of x.
YOKE_KERNEL double imitation_of_rounding(GlobalIndex row, double terms, double own_x) {
  return std::copysign(terms, own_x) * (0.3 + noise_of(row));
}

template <class Rows>
struct ImitateRounding {
  Rows a;
  const double* x;
  GlobalIndex first;
  double* r;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    double terms = 0;
    for_each_entry(a, i, lanes, [&](Index j, double value) { terms += std::fabs(value * x[j]); });
    terms = lanes.sum(terms);
    if (lanes.first()) r[i] = imitation_of_rounding(first + i, terms, x[i]);
  }
};

struct ImitateRoundingOfFunction {
  const double* row_scales;
  const double* x;
  GlobalIndex first;
  double* r;

  YOKE_KERNEL void operator()(Index i) const {
    r[i] = imitation_of_rounding(first + i, row_scales[i] > 0 ? 2 * x[i] / row_scales[i] : 0, x[i]);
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

/// Returns `rows_from_here` minus the first row whose value is not below a size, or zero.
struct FindFirstAsLarge {
  const double* x;
  double size;
  GlobalIndex rows_from_here;

  YOKE_KERNEL Totals<0, 1> operator()(Index i) const {
    return {{std::fabs(x[i]) < size ? 0.0 : 1.0 * (rows_from_here - i)}};
  }
};

struct ReadColumn {
  CallerArray array;
  Index column;
  double* x;
  RowOrder order;
  YOKE_KERNEL void operator()(Index i) const {
    x[i] = array.values[array.place(order.given(i), column)];
  }
};

struct WriteColumn {
  CallerArray array;
  Index column;
  const double* x;
  RowOrder order;
  YOKE_KERNEL void operator()(Index i) const {
    array.values[array.place(order.given(i), column)] = x[i];
  }
};

/// Columns that are null stand for zeros.
struct BatchColumns {
  double* of[batch_columns] = {};
  double factors[batch_columns] = {};
};

struct JoinColumns {
  BatchColumns columns;
  double* batch;

  YOKE_KERNEL void operator()(Index i) const {
    Batch<double> row = {};
    YOKE_UNROLL
    for (int c = 0; c < batch_columns; ++c) {
      if (columns.of[c] != nullptr) row.column[c] = columns.factors[c] * columns.of[c][i];
    }
    set_row(batch, i, row);
  }
};

struct SplitColumns {
  const double* batch;
  BatchColumns columns;

  YOKE_KERNEL void operator()(Index i) const {
    const auto row = row_of<Batch<double>>(batch, i);
    YOKE_UNROLL
    for (int c = 0; c < batch_columns; ++c) {
      if (columns.of[c] != nullptr) columns.of[c][i] = row.column[c] / columns.factors[c];
    }
  }
};

/// Ends a product that something else has computed.
struct FinishProduct {
  const double* product;
  Finish<double> finish;

  YOKE_KERNEL void operator()(Index i) const {
    const auto line = finish.line(i);
    finish.out[i] = line.slope * product[i] + line.offset;
  }
};

}  // namespace yoke
