#pragma once

#include "yoke/methods/direct/dense_inverse.hpp"
#include "yoke/methods/multigrid/amg.hpp"
#include "yoke/methods/multigrid/drift.hpp"
#include "yoke/methods/multigrid/equilibration.hpp"
#include "yoke/methods/multigrid/modes.hpp"
#include "yoke/methods/multigrid/modes_kernels.hpp"
#include "yoke/methods/multigrid/prolongation.hpp"
#include "yoke/methods/relax/polynomial.hpp"
#include "yoke/methods/relax/spectrum.hpp"
#include "yoke/parts/redistribution.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/sparse/algebra/multiply.hpp"
#include "yoke/sparse/algebra/scaling.hpp"
#include "yoke/sparse/algebra/transpose.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/distribution/transfer.hpp"
#include "yoke/sparse/formats/runs.hpp"
#include "yoke/sparse/formats/sliced.hpp"

namespace yoke {

inline constexpr GlobalIndex most_dense_rows = 200;
inline constexpr std::size_t most_levels = 30;
inline constexpr double strength_threshold = 0.25;
// Below this, slicing a matrix takes longer than all its products.
inline constexpr GlobalIndex least_sliced_entries = 50000;
// Beyond these, old coarse matrices cost more in iterations than new ones do in set-up.
inline constexpr double most_scalar_mismatch = 0.25;
inline constexpr double most_block_mismatch = 0.15;
// Beyond this, new transfers are worth their time.
inline constexpr double most_wear = 0.6;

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
  Modes<T> coarse_modes;  // Only a scalar level needs its mode again.
};

/// What a hierarchy keeps in order to follow new values of its matrix.
template <class T>
struct Coarsening {
  std::vector<Transfers<T>> transfers;
  double wear = 0;  // The sum of the mismatches that new Galerkin products have taken up.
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
    basis_ = std::exchange(scales.modes, {});
    if (options_.geometry == nullptr || !symmetric_) basis_ = {};
  }

  /// Returns the finest level's matrix, and the hierarchy.
  std::pair<MatrixOperatorPtr<T>, Hierarchy<T>> build(std::vector<LevelReport>& reports,
                                                      Stopwatch& watch) {
    MatrixOperatorPtr<T> finest;
    Hierarchy<T> levels;
    for (bool more = true; more; ++depth_) {
      const LayoutPtr nodes = a_.rows();
      reports.push_back(level_report(a_));
      const bool small = is_small();
      System<T> system = prepare_level(small);
      if (depth_ == 0) finest = system.product;
      Level<T>& level = levels.emplace_back();
      if (!options_.smoother && !options_.coarse && !small) system.matrix = {};
      const bool ends_here = small || (options_.geometry && options_.coarse && !is_geometric());
      more = !ends_here && levels.size() < most_levels && coarsen(level);
      level.smoother = more ? make_smoother(system) : make_coarse_solver(system, small);
      reports.back().setup_seconds = watch.lap(*nodes);
    }
    return {std::move(finest), std::move(levels)};
  }

  /// Empty unless the options ask for refreshing and there is a second level.
  Coarsening<T> take_coarsening() { return std::move(coarsening_); }

  /// Instead of `build`: makes the current level the finest of an older hierarchy, and follows with
  /// Galerkin products down to the first level that still fits. Returns the finest level's matrix,
  /// or null if the transfers are too old for that.
  MatrixOperatorPtr<T> renew(Hierarchy<T>& levels, Coarsening<T>& old, Rescaling change) {
    MatrixOperatorPtr<T> finest;
    for (;; ++depth_) {
      Level<T>& level = levels[depth_];
      level.smoother = nullptr;
      level.prolongation = level.restriction = nullptr;
      level.weight = 1;
      const bool small = is_small();
      System<T> system = prepare_level(small);
      if (depth_ == 0) finest = system.product;
      if (depth_ + 1 == std::ssize(levels)) {
        level.smoother = make_coarse_solver(system, small);
        return finest;
      }
      level.smoother = make_smoother(std::exchange(system, {}));

      Transfers<T>& own = old.transfers[depth_];
      own.restriction = scale<T>({}, own.restriction, change.rows);
      // Otherwise the unknowns are not scaled.
      if (symmetric_) own.prolongation = scale<T>(change.transposed, own.prolongation, {});
      const Drift drift = keep_if_fit(levels, own);
      if (drift.fits) return finest;
      if (depth_ == 0) old.wear += drift.mismatch;
      if (!(old.wear < most_wear)) return nullptr;
      descend(level, own, {}, &change);
    }
  }

 private:
  [[nodiscard]] bool is_scalar() const { return modes_.size() == 1 && a_.block_rows() == 1; }

  /// Whether the next level is one of the geometry's.
  [[nodiscard]] bool is_geometric() const {
    return options_.geometry != nullptr && depth_ < options_.geometry->spaces;
  }
  [[nodiscard]] bool is_small() const {
    return !is_geometric() && a_.rows()->total() * a_.block_rows() <= most_dense_rows;
  }

  /// Makes the level's operator, bounds its spectrum and improves its modes.
  System<T> prepare_level(bool small) {
    System<T> system{to_scalars(a_), nullptr, symmetric_};
    scalar_level_ = is_scalar();
    upper_ = 1;
    if (small) {
      system.product = make_operator(system.matrix);
    } else if (is_geometric() && scalar_level_) {
      system.product = options_.format == Format::automatic ? make_runs(system.matrix) : nullptr;
      if (!system.product) system.product = pack(system.matrix, modes_.data());
      if (symmetric_ && !options_.smoother)
        upper_ = std::min(1.0, 1.1 * largest_eigenvalue(*system.product, 10));
    } else if (scalar_level_) {
      // Packing keeps the product with the mode, so the mode comes first.
      if (symmetric_) relax_scalar_mode(make_operator(a_));
      system.product = pack(a_, modes_.data());
    } else {
      system.product = pack(system.matrix, nullptr);
      if (is_geometric()) modes_.clear();  // The geometry has its own for the level below it.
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
    } else if (options_.format == Format::automatic && options_.block_size > 1) {
      // A CPU has vector code only for slices of floats, and blocks make long rows.
      const bool is_on_gpu = matrix.device(0).kind() != DeviceKind::cpu;
      if (!matrix.rows()->ranks().any(is_on_gpu)) return make_operator(matrix);
    }
    return make_sliced(matrix);
  }

  SolverPtr<T> make_smoother(const System<T>& system) const {
    if (options_.smoother) return options_.smoother(system);
    // Complex eigenvalues need a narrow interval. The finest scalar levels have most of the bytes.
    // Coarse meshes are too stiff in bending, which a longer polynomial makes up for at little
    // cost.
    const bool is_below_mesh = options_.geometry != nullptr && depth_ > 0 && !scalar_level_;
    const Chebyshev shape = !symmetric_      ? Chebyshev{2, upper_ / 3, upper_}
                            : is_below_mesh  ? Chebyshev{4, upper_ / 27, upper_}
                            : !scalar_level_ ? Chebyshev{2, upper_ / 6, upper_}
                            : is_geometric() ? Chebyshev{2, upper_ / 5, upper_}
                                             : Chebyshev{depth_ < 2 ? 1 : 2, upper_ / 8, upper_};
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
    // Pairs of nodes across a thin part have as many rigid motions as unknowns, but do coarsen
    // next.
    const bool gains_modes = a_.block_rows() > 1 && std::ssize(modes_) > a_.block_rows();
    const GlobalIndex most_rows = a_.rows()->total() * a_.block_rows() - (gains_modes ? 0 : 1);
    if (coarse_rows == 0 || coarse_rows > most_rows) return {};
    return {
        prolong(a_, couplings, modes_, aggregates),
        symmetric_ ? Prolongation<T>() : prolong(transposed, backward, left_modes_, aggregates)};
  }

  /// The geometry's prolongation in the level's basis. It also serves the transpose.
  [[nodiscard]] std::pair<Prolongation<T>, Prolongation<T>> take_prolongations() {
    const Matrix<double> given = options_.geometry->prolongation(depth_, a_.rows());
    Prolongation<T> p{scale<T>(std::exchange(basis_, {}), given, {}), {}};
    const LayoutPtr& nodes = given.columns()->layout();
    if (given.block_rows() == 1) {
      fill(p.coarse_modes.emplace_back(nodes), 1);
    } else if (depth_ + 1 == options_.geometry->spaces) {
      p.coarse_modes = map_modes<T>({}, rigid_body_modes(nodes->widened(given.block_rows()),
                                                         options_.geometry->coordinates(nodes)));
    }
    Prolongation<T> backward;
    if (!symmetric_) backward = {p.matrix, map_modes<T>({}, p.coarse_modes)};
    return {std::move(p), std::move(backward)};
  }

  /// Gives `level` its transfers and enters the next, or returns false.
  bool coarsen(Level<T>& level) {
    auto [forward, backward] = is_geometric() ? take_prolongations() : make_prolongations();
    if (forward.matrix.empty()) return false;
    Matrix<T> r = transpose(symmetric_ ? forward.matrix : std::exchange(backward.matrix, {}));
    Transfers<T> own{std::move(forward.matrix), std::move(r), std::move(forward.coarse_modes)};
    descend(level, own, backward.coarse_modes, nullptr);
    if (options_.refreshes) coarsening_.transfers.push_back(std::move(own));
    return true;
  }

  /// Enters the Galerkin product, and gives `level` the transfers to it. `change`, if given, gets
  /// the step from the basis that those led to before.
  void descend(Level<T>& level, Transfers<T>& own, const Modes<T>& left_modes, Rescaling* change) {
    Matrix<T>& p = own.prolongation;
    Matrix<T>& r = own.restriction;
    Matrix<T> coarse = multiply(std::exchange(a_, {}), p, ColumnOrder::any);
    coarse = multiply(r, std::exchange(coarse, {}));

    Equilibration scales = equilibrate(coarse, symmetric_, 1);
    if (change != nullptr) {
      const int size = coarse.block_rows();
      *change = rescaling_to(identity_blocks(*coarse.rows(), size), scales, size, 1);
    }
    enter(std::exchange(coarse, {}), scales, own.coarse_modes, left_modes);
    own.coarse_modes = is_scalar() && options_.refreshes ? map_modes<T>({}, modes_) : Modes<T>();
    if (!scales.right.empty()) p = scale<T>({}, p, scales.right);
    level.prolongation = pack(to_scalars(options_.refreshes ? p : std::exchange(p, {})), nullptr);
    r = scale<T>(scales.left, r, {});
    level.restriction = pack(to_scalars(r), nullptr);
    level.moves = move_level(change);
  }

  /// Completes the current level with these transfers, if the levels below it still fit.
  Drift keep_if_fit(Hierarchy<T>& levels, const Transfers<T>& own) const {
    Level<T>& level = levels[depth_];
    const Matrix<T> p = to_scalars(own.prolongation);
    const Matrix<T> r = to_scalars(own.restriction);
    level.prolongation = make_operator(p);
    level.restriction = make_operator(r);
    const Drift drift =
        measure_drift<T>(std::span(levels).subspan(depth_),
                         scalar_level_ ? most_scalar_mismatch : most_block_mismatch);
    level.prolongation = drift.fits ? pack(p, nullptr) : nullptr;
    level.restriction = drift.fits ? pack(r, nullptr) : nullptr;
    if (drift.fits) level.weight = drift.weight();
    return drift;
  }

  /// Gathers the current level onto fewer parts or another device, if it is small enough for that.
  bool move_level(Rescaling* change) {
    const LayoutPtr nodes = options_.placer.place(*a_.rows(), a_.block_rows());
    if (nodes == nullptr) return false;
    a_ = redistribute(a_, nodes);
    const auto move = [&]<class U>(Vector<U>& vector, int width) {
      Vector<U> moved(nodes->widened(width));
      redistribute(vector, moved);
      vector = std::move(moved);
    };
    for (Modes<T>* modes : {&modes_, &left_modes_}) {
      for (Vector<T>& mode : *modes) move(mode, a_.block_rows());
    }
    if (!basis_.empty()) move(basis_, a_.block_values());
    if (change != nullptr) {
      move(change->rows, a_.block_values());
      move(change->transposed, a_.block_values());
    }
    return true;
  }

  const AmgOptions& options_;
  bool symmetric_;
  int depth_ = 0;
  Matrix<T> a_;
  Modes<T> modes_;
  Modes<T> left_modes_;
  Vector<double> basis_;  // Takes a geometry's unknowns to the level's. Empty for the identity.
  Coarsening<T> coarsening_;
  // These describe the level that was last prepared.
  bool scalar_level_ = true;
  double upper_ = 1;
};

}  // namespace yoke
