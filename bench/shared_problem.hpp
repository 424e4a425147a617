#pragma once

#include <memory>

#include "yoke/staging/row_distribution.hpp"

namespace yoke::bench {

/// The first rank's system in equal shares with small halos, as an application holds its mesh.
/// Every solver gets its rows from here, so all get the same ones. All of it is collective.
class SharedProblem {
 public:
  /// `whole` is empty on the other ranks, and must outlive this. One rank copies nothing.
  SharedProblem(const Problem& whole, const RanksPtr& ranks);

  /// This rank's consecutive rows, with global columns.
  [[nodiscard]] const Problem& own() const { return share_ ? *share_ : whole_; }
  [[nodiscard]] GlobalIndex first_row() const { return distribution_.first_row(); }
  [[nodiscard]] int unknowns_per_node() const;

  /// All of x on the first rank, in the order of `whole`.
  [[nodiscard]] HostArray gather(HostArray own_x) const;

 private:
  const Problem& whole_;
  std::unique_ptr<Device> cpu_;
  RowDistribution distribution_;
  std::optional<Problem> share_;
};

}  // namespace yoke::bench
