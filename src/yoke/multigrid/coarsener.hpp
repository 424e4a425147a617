#pragma once

#include "yoke/direct/dense_inverse.hpp"
#include "yoke/multigrid/amg.hpp"
#include "yoke/multigrid/equilibration.hpp"
#include "yoke/multigrid/modes_kernels.hpp"
#include "yoke/multigrid/prolongation.hpp"
#include "yoke/parts/redistribution.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/relax/polynomial.hpp"
#include "yoke/relax/spectrum.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/multiply.hpp"
#include "yoke/sparse/scaling.hpp"
#include "yoke/sparse/sliced.hpp"
#include "yoke/sparse/transfer.hpp"
#include "yoke/sparse/transpose.hpp"

namespace yoke {

inline constexpr GlobalIndex most_dense_rows = 200;
inline constexpr std::size_t most_levels = 30;
inline constexpr double strength_threshold = 0.25;
// Below this, slicing a matrix takes longer than all its products.
inline constexpr GlobalIndex least_sliced_entries = 50000;

/// The modes in the basis that `map` leads to, each with a largest value of one.
template <class T, class In>
Modes<T> map_modes(const Vector<double>& map, const std::vector<Vector<In>>& modes) {
  Modes<T> mapped;
  Vector<double> wide;
  for (const Vector<In>& mode : modes) {
    apply_diagonal(map, 1, mode, scratch(wide, mode.layout()));
    const double size = largest_size(wide);
    apply_diagonal(Vector<double>(), size > 0 ? 1 / size : 0, wide,
                   mapped.emplace_back(mode.layout()));
  }
  return mapped;
}

/// In compressed rows of blocks, between equilibrated levels.
template <class T>
struct Transfers {
  Matrix<T> prolongation;
  Matrix<T> restriction;
};

/// Builds the levels from the finest down. It holds one level at a time, always equilibrated.
template <class T>
class Coarsener {
 public:
  Coarsener(const AmgOptions& options, bool symmetric) : options_(options), symmetric_(symmetric) {}

  /// Makes `a` the current level. `left_modes`, those of its transpose, count if that differs.
  template <class In, class Mode>
  void enter(const Matrix<In>& a, Equilibration& scales, const std::vector<Vector<Mode>>& modes,
             const std::vector<Vector<Mode>>& left_modes) {
    a_ = scale<T>(scales.left, a, scales.right);
    const Vector<double> identity;
    modes_ = map_modes<T>(symmetric_ ? scales.modes : identity, modes);
    if (!symmetric_) left_modes_ = map_modes<T>(scales.modes, left_modes);
    scales.modes = {};
  }

  /// Returns the finest level's matrix, and the hierarchy.
  std::pair<MatrixOperatorPtr<T>, Hierarchy<T>> build(std::vector<LevelReport>& reports,
                                                      Stopwatch& watch) {
    MatrixOperatorPtr<T> finest;
    Hierarchy<T> levels;
    for (bool more = true; more; ++depth_) {
      const LayoutPtr nodes = a_.rows();
      reports.push_back(level_report(a_));
      const bool small = reports.back().rows <= most_dense_rows;
      System<T> system = prepare_level(small);
      if (depth_ == 0) finest = system.product;
      Level<T>& level = levels.emplace_back();
      if (!options_.smoother && !options_.coarse && !small) system.matrix = {};
      more = !small && levels.size() < most_levels && coarsen(level);
      level.smoother = more ? make_smoother(system) : make_coarse_solver(system, small);
      reports.back().setup_seconds = watch.lap(*nodes);
    }
    return {std::move(finest), std::move(levels)};
  }

  /// Those of the finest level, if the options ask for refreshing and there is a second level.
  Transfers<T> take_transfers() { return std::move(first_transfers_); }

  /// Instead of `build`: makes the current level the finest of an older hierarchy, and returns its
  /// matrix. Only a scalar level needs its mode for that.
  MatrixOperatorPtr<T> replace(Level<T>& level, const Transfers<T>& old, const Rescaling& change) {
    const System<T> system = prepare_level(false);
    a_ = {};
    level.smoother = make_smoother(system);
    level.restriction = pack(to_scalars(scale<T>({}, old.restriction, change.rows)), nullptr);
    // Otherwise the unknowns are not scaled.
    if (symmetric_) {
      level.prolongation =
          pack(to_scalars(scale<T>(change.transposed, old.prolongation, {})), nullptr);
    }
    return system.product;
  }

 private:
  [[nodiscard]] bool is_scalar() const { return modes_.size() == 1 && a_.block_rows() == 1; }

  /// Makes the level's operator, bounds its spectrum and improves its modes.
  System<T> prepare_level(bool small) {
    System<T> system{to_scalars(a_), nullptr, symmetric_};
    scalar_level_ = is_scalar();
    upper_ = 1;
    if (small) {
      system.product = make_operator(system.matrix);
    } else if (scalar_level_) {
      // Packing keeps the product with the mode, so the mode comes first.
      if (symmetric_) relax_scalar_mode(make_operator(a_));
      system.product = pack(a_, modes_.data());
    } else {
      system.product = pack(system.matrix, nullptr);
      if (symmetric_) {
        if (a_.block_rows() > 1) upper_ = 1.1 * largest_eigenvalue(*system.product, 10);
        Polynomial<T> relaxation(system.product, mode_relaxation());
        for (Vector<T>& mode : modes_) relaxation.damp(mode);
      }
    }
    return system;
  }

  /// The modes that users or geometry give are rarely exact: rows are scaled, and walls are fixed.
  [[nodiscard]] Chebyshev mode_relaxation() const { return {2, upper_ / 10, upper_}; }

  void relax_scalar_mode(MatrixOperatorPtr<T> a) {
    Vector<T> before(a_.rows());
    combine(before, {modes_[0]});
    Polynomial<T>(std::move(a), mode_relaxation()).damp(modes_[0]);
    for_each_row(*a_.rows(), [&](int p) { return KeepSign<T>{before[p], modes_[0][p]}; });
  }

  MatrixOperatorPtr<T> pack(const Matrix<T>& matrix, const Vector<T>* kept) const {
    if (options_.format != Format::automatic && options_.format != Format::sliced) {
      return make_operator(matrix, options_.format);
    }
    if (options_.format == Format::automatic && matrix.entries() < least_sliced_entries) {
      return make_operator(matrix);
    }
    if constexpr (std::is_same_v<T, float>) {
      // A diagonal can make up for the rounding of one mode, but not of several.
      if (options_.storage == Storage::half && scalar_level_) return make_sliced_half(matrix, kept);
    }
    return make_sliced(matrix);
  }

  SolverPtr<T> make_smoother(const System<T>& system) const {
    if (options_.smoother) return options_.smoother(system);
    // Complex eigenvalues need a narrow interval. The finest scalar levels have most of the bytes.
    const Chebyshev shape = !symmetric_     ? Chebyshev{2, upper_ / 3, upper_}
                            : scalar_level_ ? Chebyshev{depth_ < 2 ? 1 : 2, upper_ / 8, upper_}
                                            : Chebyshev{2, upper_ / 6, upper_};
    return std::make_unique<Polynomial<T>>(system.product, shape);
  }

  /// A large last level is one that would not coarsen, which its smoother handles well.
  SolverPtr<T> make_coarse_solver(const System<T>& system, bool small) const {
    if (options_.coarse) return options_.coarse(system);
    return small ? make_dense_inverse(system) : make_smoother(system);
  }

  [[nodiscard]] Couplings<T> couplings_of(const Matrix<T>& a, const Modes<T>& modes) const {
    return scalar_level_ ? Couplings<T>{a, modes.data()} : block_couplings(a);
  }

  Prolongation<T> prolong(const Matrix<T>& a, const Couplings<T>& couplings, const Modes<T>& modes,
                          const Aggregates& aggregates) const {
    if (scalar_level_) return scalar_prolongation(couplings, aggregates, strength_threshold);
    return block_prolongation(a, couplings, modes, aggregates, 4.0 / 3 / upper_);
  }

  /// The prolongations for the matrix and, if that differs, for its transpose. Empty if the
  /// aggregates would not make a smaller level.
  [[nodiscard]] std::pair<Prolongation<T>, Prolongation<T>> make_prolongations() const {
    const Couplings<T> couplings = couplings_of(a_, modes_);
    const Matrix<T> transposed = symmetric_ ? Matrix<T>() : transpose(a_);
    const Couplings<T> backward =
        symmetric_ ? Couplings<T>() : couplings_of(transposed, left_modes_);
    const AggregationRules rules{strength_threshold, depth_ > 0};
    const Aggregates aggregates =
        aggregate(symmetric_ ? couplings : mean_couplings(couplings, backward), rules);
    const auto coarse_rows = aggregates.layout->total() * static_cast<GlobalIndex>(modes_.size());
    if (coarse_rows == 0 || coarse_rows >= a_.rows()->total() * a_.block_rows()) return {};
    return {
        prolong(a_, couplings, modes_, aggregates),
        symmetric_ ? Prolongation<T>() : prolong(transposed, backward, left_modes_, aggregates)};
  }

  /// Gives `level` its transfers and enters the next, or returns false.
  bool coarsen(Level<T>& level) {
    auto [forward, backward] = make_prolongations();
    if (forward.matrix.empty()) return false;
    Matrix<T> p = std::move(forward.matrix);
    Matrix<T> r = transpose(symmetric_ ? p : std::exchange(backward.matrix, {}));
    Matrix<T> coarse = multiply(std::exchange(a_, {}), p, ColumnOrder::any);
    coarse = multiply(r, std::exchange(coarse, {}));

    Equilibration scales = equilibrate(coarse, symmetric_, 1);
    enter(std::exchange(coarse, {}), scales, forward.coarse_modes, backward.coarse_modes);
    if (!scales.right.empty()) p = scale<T>({}, p, scales.right);
    const bool keeps = depth_ == 0 && options_.refreshes;
    if (keeps && symmetric_) first_transfers_.prolongation = p;
    level.prolongation = pack(to_scalars(std::exchange(p, {})), nullptr);
    r = scale<T>(scales.left, r, {});
    if (keeps) first_transfers_.restriction = r;
    level.restriction = pack(to_scalars(r), nullptr);
    level.moves = move_level();
    return true;
  }

  /// Gathers the current level onto fewer parts or another device, if it is small enough for that.
  bool move_level() {
    const LayoutPtr nodes = options_.placer.place(*a_.rows(), a_.block_rows());
    if (nodes == nullptr) return false;
    a_ = redistribute(a_, nodes);
    for (Modes<T>* modes : {&modes_, &left_modes_}) {
      for (Vector<T>& mode : *modes) {
        Vector<T> moved(nodes->widened(a_.block_rows()));
        redistribute(mode, moved);
        mode = std::move(moved);
      }
    }
    return true;
  }

  const AmgOptions& options_;
  bool symmetric_;
  int depth_ = 0;
  Matrix<T> a_;
  Modes<T> modes_;
  Modes<T> left_modes_;
  Transfers<T> first_transfers_;
  // These describe the level that was last prepared.
  bool scalar_level_ = true;
  double upper_ = 1;
};

}  // namespace yoke
