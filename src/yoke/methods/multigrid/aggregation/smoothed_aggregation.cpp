#include "yoke/methods/multigrid/aggregation/smoothed_aggregation.hpp"

#include "yoke/methods/multigrid/aggregation/energy_minimisation.hpp"
#include "yoke/methods/multigrid/aggregation/prolongator.hpp"
#include "yoke/methods/multigrid/aggregation/sparsification.hpp"
#include "yoke/methods/multigrid/modes_kernels.hpp"
#include "yoke/methods/relax/polynomial.hpp"
#include "yoke/sparse/algebra/transpose.hpp"

namespace yoke {
namespace {

constexpr double strength_threshold = 0.25;
// Nodes that gain several modes need larger aggregates, or the next level would be no smaller.
constexpr double plate_threshold = 0.1;

template <class T>
class SmoothedAggregation final : public Coarsening<T> {
 public:
  explicit SmoothedAggregation(const AmgOptions& options) : options_(options) {}

  OperatorMaker<T> prepare(LevelMatrix<T>& level, const Matrix<T>& scalars,
                           const LevelStorage<T>& storage) const override {
    if (level.is_scalar) {
      // The stored matrix preserves the product with the mode, so the mode is relaxed first.
      if (level.symmetric) relax_scalar_mode(level);
      // CG may multiply by the finest level, which has few weak entries anyway.
      if (level.symmetric && level.depth > 0 && options_.is_one_pass() &&
          options_.storage != Storage::rounded) {
        level.sparsified = sparsified(level.matrix, level.modes[0]);
      }
      if (level.depth == 0) return store_later(scalars, level.modes[0], storage);
      const Matrix<T>& stored = level.sparsified.empty() ? scalars : level.sparsified;
      return ready_made<T>(storage.store(stored, &level.modes[0]));
    }
    MatrixOperatorPtr<T> product = storage.store(scalars);
    if (level.symmetric) {
      if (level.matrix.block_rows() > 1) level.spectral_bound = estimate_spectral_bound(*product);
      relax_modes(level, product);
    }
    return ready_made<T>(product);
  }

  Prolongators<T> make_prolongators(LevelMatrix<T>& level, Reach reach) const override {
    const Matrix<T> a =
        level.sparsified.empty() ? level.matrix : std::exchange(level.sparsified, {});
    const bool is_plate = options_.bends && !level.is_scalar && a.block_rows() == 1;
    const AggregationRules rules{is_plate ? plate_threshold : strength_threshold, level.depth > 0};
    const StrengthMatrix<T> strength = strength_of(level, a, level.modes);
    if (level.symmetric) {
      const Aggregates aggregates = aggregate(strength, rules);
      if (!shrinks(level, aggregates)) return {};
      return {prolongator_of(level, a, strength, level.modes, aggregates, reach), {}};
    }
    const Matrix<T> transposed = transpose(a);
    const StrengthMatrix<T> left_strength = strength_of(level, transposed, level.left_modes);
    const Aggregates aggregates = aggregate(symmetrised_strength(strength, left_strength), rules);
    if (!shrinks(level, aggregates)) return {};
    return {prolongator_of(level, a, strength, level.modes, aggregates, reach),
            prolongator_of(level, transposed, left_strength, level.left_modes, aggregates, reach)};
  }

 private:
  /// Set-up does not multiply by it, so it can take the memory that A P has left.
  static OperatorMaker<T> store_later(const Matrix<T>& a, const Vector<T>& mode,
                                      const LevelStorage<T>& storage) {
    const auto kept = std::make_shared<Vector<T>>(a.rows());
    combine(*kept, {mode});
    return [=] { return storage.store(a, kept.get()); };
  }

  /// Two Chebyshev steps on A x = 0. The given modes are rarely exact, since rows may be scaled and
  /// Dirichlet conditions hold the boundary.
  static void relax_modes(LevelMatrix<T>& level, MatrixOperatorPtr<T> a) {
    Polynomial<T> relaxation(std::move(a), {2, level.spectral_bound / 10, level.spectral_bound});
    for (Vector<T>& mode : level.modes) relaxation.damp(mode);
  }

  static void relax_scalar_mode(LevelMatrix<T>& level) {
    MatrixOperatorPtr<T> a = make_operator(level.matrix);
    Vector<T>& mode = level.modes[0];
    Vector<T> before(level.matrix.rows());
    combine(before, {mode});
    relax_modes(level, std::move(a));
    for_each_row(*level.matrix.rows(), [&](int p) { return KeepSign<T>{before[p], mode[p]}; });
  }

  /// `a` is the level's matrix or its transpose, and `modes` are those of `a`.
  static StrengthMatrix<T> strength_of(const LevelMatrix<T>& level, const Matrix<T>& a,
                                       const Modes<T>& modes) {
    return level.is_scalar ? StrengthMatrix<T>{a, modes.data()} : block_strength(a);
  }

  [[nodiscard]] Prolongator<T> prolongator_of(const LevelMatrix<T>& level, const Matrix<T>& a,
                                              const StrengthMatrix<T>& strength,
                                              const Modes<T>& modes, const Aggregates& aggregates,
                                              Reach reach) const {
    const double threshold = reach == Reach::one_node ? above_all_connections
                             : level.is_scalar        ? strength_threshold
                                                      : 0;
    if (level.is_scalar) return scalar_prolongator(strength, aggregates, threshold);
    Prolongator<T> prolongator = block_prolongator(a, strength, modes, aggregates, threshold,
                                                   4.0 / 3 / level.spectral_bound);
    if constexpr (std::is_same_v<T, double>) {
      if (options_.bends) {
        minimise_energy(prolongator, a, level.spectral_bound,
                        is_cheap_level(level.depth, options_) ? 8 : 3);
      }
    }
    return prolongator;
  }

  /// Whether the aggregates make a smaller level. One of the same size passes if its nodes gain
  /// modes: a pair of nodes across a thin part has as many rigid-body modes as unknowns, but such
  /// pairs do coarsen on the next level.
  static bool shrinks(const LevelMatrix<T>& level, const Aggregates& aggregates) {
    const GlobalIndex modes = std::ssize(level.modes);
    const int unknowns = level.matrix.block_rows();
    const GlobalIndex rows = level.matrix.scalar_rows()->total();
    const GlobalIndex coarse_rows = aggregates.layout->total() * modes;
    const bool gains_modes = unknowns > 1 && modes > unknowns;
    return coarse_rows > 0 && (coarse_rows < rows || (coarse_rows == rows && gains_modes));
  }

  const AmgOptions& options_;
};

}  // namespace

template <class T>
std::unique_ptr<Coarsening<T>> make_smoothed_aggregation(const AmgOptions& options) {
  return std::make_unique<SmoothedAggregation<T>>(options);
}

template std::unique_ptr<Coarsening<float>> make_smoothed_aggregation(const AmgOptions&);
template std::unique_ptr<Coarsening<double>> make_smoothed_aggregation(const AmgOptions&);

}  // namespace yoke
