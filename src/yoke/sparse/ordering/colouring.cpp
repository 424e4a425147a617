#include "yoke/sparse/ordering/colouring.hpp"

#include "yoke/parts/vector_algebra.hpp"
#include "yoke/sparse/algebra/transpose.hpp"
#include "yoke/sparse/ordering/colouring_kernels.hpp"

namespace yoke {
namespace {

ColouredNeighbours neighbours(const Matrix<float>& a, const Vector<Index>& names,
                              const Vector<Index>& colour_of, int part) {
  return {a[part].starts, a[part].column_of, a.columns()->numbering(part), names[part],
          colour_of[part]};
}

Vector<Index> with_ghosts(const Matrix<float>& a, const std::optional<std::vector<Index>>& names) {
  if (!names) return {};
  Vector<Index> uploaded(a.rows(), names->data());
  a.columns()->update(uploaded);
  return uploaded;
}

}  // namespace

Colouring::Colouring(const std::shared_ptr<const Pattern>& pattern,
                     const std::optional<std::vector<Index>>& names)
    : colour_of_(pattern->rows) {
  // With blocks of no size, the transpose moves no values.
  const Matrix<float> a(pattern, std::vector<Buffer<float>>(pattern->rows->parts()), 0, 0);
  // Stored zeros make the pattern of a symmetric matrix one-sided too.
  const Matrix<float> transposed = transpose(a);
  const LayoutPtr& rows = a.rows();
  // The two matrices have different ghosts, so each needs a copy of the names and colours.
  const Vector<Index> row_names = with_ghosts(a, names);
  const Vector<Index> column_names = with_ghosts(transposed, names);
  Vector<Index> copy(rows);
  Vector<Index> next(rows);
  Vector<Index> next_copy(rows);
  fill(colour_of_, -1);
  fill(copy, -1);
  Totals<1, 1> waiting_and_colours;
  do {
    a.columns()->update(colour_of_);
    transposed.columns()->update(copy);
    waiting_and_colours = total_over_rows(*rows, [&](int p) {
      return ColourRound{neighbours(a, row_names, colour_of_, p),
                         neighbours(transposed, column_names, copy, p), next[p], next_copy[p]};
    });
    std::swap(colour_of_, next);
    std::swap(copy, next_copy);
  } while (waiting_and_colours[0] > 0);

  for (int p = 0; p < rows->parts(); ++p) {
    const InteriorRows marks{a[p].starts, a[p].column_of, a[p].rows};
    launch(rows->device(p), rows->rows(p), KeyByColour{marks, colour_of_[p], next[p]});
    Groups groups = group_by_key(rows->device(p), next[p], rows->rows(p),
                                 2 * static_cast<Index>(waiting_and_colours[1]));
    starts_.push_back(groups.starts.to_host());
    order_.push_back(std::move(groups.order));
  }
}

}  // namespace yoke
