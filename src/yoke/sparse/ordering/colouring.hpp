#pragma once

#include <optional>

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Rows of one colour are not coupled. The colours depend on global row numbers alone, not on
/// parts.
class Colouring {
 public:
  /// If given, `names` has distinct numbers for this rank's rows, to use in place of their own.
  explicit Colouring(const std::shared_ptr<const Pattern>& pattern,
                     const std::optional<std::vector<Index>>& names = {});
  template <class T>
  explicit Colouring(const Matrix<T>& a) : Colouring(a.pattern()) {}

  [[nodiscard]] int colours() const { return static_cast<int>(starts_[0].size()) / 2; }
  /// The colours of a part's own rows.
  [[nodiscard]] const Index* colour_of(int part) const { return colour_of_[part]; }
  [[nodiscard]] const Vector<Index>& colour_of() const { return colour_of_; }

  /// Boundary rows are those with a ghost column.
  enum class Rows { boundary, interior, all };

  /// Runs the kernel `make(part, rows)`, whose items index `rows`: those of one colour.
  template <class MakeKernel>
  void for_each_row_of(int colour, Rows which, const MakeKernel& make, int lanes = 1) const {
    const Layout& layout = *colour_of_.layout();
    for (const int p : layout.launch_order()) {
      const Index begin = starts_[p][2 * colour + (which == Rows::interior ? 1 : 0)];
      const Index end = starts_[p][2 * colour + (which == Rows::boundary ? 1 : 2)];
      launch(layout.device(p), end - begin, make(p, order_[p].data() + begin), lanes);
    }
  }

 private:
  Vector<Index> colour_of_;
  std::vector<std::vector<Index>> starts_;
  std::vector<Buffer<Index>> order_;
};

}  // namespace yoke
