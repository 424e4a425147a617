#include "yoke/sparse/colouring.hpp"

#include "yoke/parts/vector_algebra.hpp"
#include "yoke/sparse/colouring_kernels.hpp"
#include "yoke/sparse/transpose.hpp"

namespace yoke {
namespace {

template <class T>
ColouredNeighbours neighbours(const Matrix<T>& a, const Vector<Index>& colour_of, int part) {
  return {a[part].starts, a[part].column_of, a.columns()->numbering(part), colour_of[part]};
}

}  // namespace

template <class T>
Colouring::Colouring(const Matrix<T>& a) : colour_of_(a.rows()) {
  // Stored zeros make the pattern of a symmetric matrix one-sided too.
  const Matrix<T> transposed = transpose(a);
  const LayoutPtr& rows = a.rows();
  // The two matrices have different ghosts, so each needs a copy of the colours.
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
      return ColourRound{neighbours(a, colour_of_, p), neighbours(transposed, copy, p), next[p],
                         next_copy[p]};
    });
    std::swap(colour_of_, next);
    std::swap(copy, next_copy);
  } while (waiting_and_colours[0] > 0);

  for (int p = 0; p < rows->parts(); ++p) {
    const MarkInterior marks{a[p].starts, a[p].column_of, a[p].rows, nullptr};
    launch(rows->device(p), rows->rows(p), KeyByColour{marks, colour_of_[p], next[p]});
    Groups groups = group_by_key(rows->device(p), next[p], rows->rows(p),
                                 2 * static_cast<Index>(waiting_and_colours[1]));
    starts_.push_back(groups.starts.to_host());
    order_.push_back(std::move(groups.order));
  }
}

template Colouring::Colouring(const Matrix<float>&);
template Colouring::Colouring(const Matrix<double>&);

}  // namespace yoke
