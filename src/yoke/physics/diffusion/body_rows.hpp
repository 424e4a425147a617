#pragma once

#include "yoke/physics/diffusion/model.hpp"
#include "yoke/physics/diffusion/row_kernels.hpp"

namespace yoke {

/// Work on the rows of each body of a mesh, at a cost that does not grow with their number.
class BodyRows {
 public:
  /// The space must outlive it.
  BodyRows(const DiffusionModel& model, const Space& space);

  /// Collective: of x, or of weights * x, over each body.
  [[nodiscard]] std::vector<BodySum> sums(const Vector<double>& x,
                                          const Vector<double>& weights = {}) const;
  /// Adds each body's factor to its rows of x, or that times `shape`.
  void add(const std::vector<double>& factors, const Vector<double>& shape,
           Vector<double>& x) const;
  /// In all parts together.
  [[nodiscard]] Index first_row(std::size_t body) const { return first_rows_[body]; }

 private:
  const Layout& rows_;
  std::vector<Index> first_rows_;
  std::vector<Mirrored<RowRun>> runs_;  // Of each part.
};

}  // namespace yoke
