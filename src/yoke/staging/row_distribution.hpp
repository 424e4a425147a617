#pragma once

#include <optional>
#include <vector>

#include "yoke/parts/route.hpp"
#include "yoke/sparse/ordering/row_order.hpp"
#include "yoke/staging/shape.hpp"

namespace yoke {

/// Moves a real system's rows, in host memory, from where the user has them to where they are
/// solved, and vectors there and back. All of it is collective.
class RowDistribution {
 public:
  /// `matrix` and `hints` must outlive it. No block of `wanted_block` rows is cut, unless the
  /// caller's own distribution cuts one.
  RowDistribution(const HostMatrix& matrix, const Hints& hints, const RanksPtr& ranks, Device& cpu,
                  GlobalIndex wanted_block = 1);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// The rows of the user's nodes, or of blocks found in the matrix.
  [[nodiscard]] int block() const { return block_; }
  /// If `block` is 1, the rows of blocks that are stored without their zeros; else 1.
  [[nodiscard]] int padded_block() const { return padded_block_; }
  /// Parts are cut at multiples of this. Like `first_row`, it counts the rows of the matrix as
  /// stored.
  [[nodiscard]] int cutting_step() const { return step_ / shape_.entry_size; }

  /// For a system that one rank has: cuts it into ranges of the given shares, first reordering it
  /// if their halo would be large. With several ranks, each share is a rank's, and gets its range.
  void partition(const std::vector<double>& shares);
  /// The same for a system that several ranks have. Its values cannot be renewed after that.
  void repartition(const std::vector<double>& shares);
  /// For a system on one rank: if coupled rows lie so far apart that SpMV would miss the cache,
  /// reorders them and returns true.
  bool reorder_for_locality();
  /// Sends this rank's rows to the rank that drives its GPU. That is this rank, or an earlier one
  /// to which all ranks in between send theirs too.
  void send_rows_to(int owner);

  // Of the rows that this rank solves.
  [[nodiscard]] const HostMatrix& matrix() const { return own_ ? own_->matrix : given_matrix_; }
  [[nodiscard]] const Hints& hints() const { return own_ ? *own_ : given_hints_; }
  [[nodiscard]] GlobalIndex first_row() const { return layout_->first(0) / shape_.entry_size; }
  [[nodiscard]] double reordering_seconds() const { return reordering_seconds_; }
  /// The most that the given system and its copies took.
  [[nodiscard]] std::int64_t peak_bytes() const { return peak_bytes_; }

  /// Whether rows are solved on another rank or in another order than the user has them in.
  [[nodiscard]] bool moves_rows() const { return route_ || !order_.empty(); }
  /// Takes the present values of the given matrix, whose pattern is unchanged. The array that holds
  /// them stays where it is.
  void renew_values();
  /// The user's numbers of the rows that this rank solves, if they were reordered.
  [[nodiscard]] std::optional<std::vector<Index>> given_rows() const;
  /// The permutation, in host memory, if rows were reordered but stay on their rank.
  [[nodiscard]] std::optional<RowOrder> order_on_rank() const;
  /// Moves vectors from the user's rows to those that this rank solves.
  [[nodiscard]] HostArray bring(HostArray given) const;
  /// The reverse.
  [[nodiscard]] HostArray take_back(HostArray x) const;

 private:
  [[nodiscard]] int threads() const { return as_host(layout_->device(0)).threads(); }
  void rebalance(const std::vector<double>& shares);
  void adopt(std::vector<Index> order, const Index* new_columns = nullptr);
  void reorder(const HostMatrix& matrix, const Hints& hints, const std::vector<Index>& order,
               const Index* new_columns);
  void move_to(Index rows);
  void move_along(Route route);
  void replace(HostSystem next);

  const HostMatrix& given_matrix_;
  const Hints& given_hints_;
  Shape shape_;
  LayoutPtr given_layout_;
  LayoutPtr layout_;
  int block_ = 1;
  int padded_block_ = 1;
  int step_ = 1;
  std::optional<HostSystem> own_;
  // The steps from the given rows to those that are solved, in nodes of `step_` rows. Any may be
  // missing.
  std::vector<Index> order_;
  std::optional<Route> route_;
  std::vector<Index> arrivals_;
  double reordering_seconds_ = 0;
  std::int64_t peak_bytes_ = 0;
};

}  // namespace yoke
