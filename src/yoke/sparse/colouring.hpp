#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Rows of one colour are not coupled. The colours depend on global row numbers alone, not on parts.
class Colouring {
 public:
  template <class T>
  explicit Colouring(const Matrix<T>& a);

  [[nodiscard]] int colours() const { return static_cast<int>(starts_[0].size()) - 1; }
  /// The colours of a part's own rows.
  [[nodiscard]] const Index* colour_of(int part) const { return colour_of_[part]; }

  /// Runs the kernel `make(part, rows)`, whose items index `rows`: those of one colour.
  template <class MakeKernel>
  void for_each_row_of(int colour, const MakeKernel& make, int lanes = 1) const {
    const Layout& layout = *colour_of_.layout();
    for (int p = 0; p < layout.parts(); ++p) {
      const Index start = starts_[p][colour];
      launch(layout.device(p), starts_[p][colour + 1] - start, make(p, order_[p].data() + start),
             lanes);
    }
  }

 private:
  Vector<Index> colour_of_;
  std::vector<std::vector<Index>> starts_;
  std::vector<Buffer<Index>> order_;
};

}  // namespace yoke
