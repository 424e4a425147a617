#include "yoke/methods/multigrid/hierarchy.hpp"

#include <cmath>
#include <utility>

#include "yoke/methods/multigrid/coarsening.hpp"
#include "yoke/methods/multigrid/diagnosis/fill_forecast.hpp"
#include "yoke/methods/multigrid/level_system.hpp"
#include "yoke/sparse/algebra/multiply.hpp"
#include "yoke/sparse/algebra/transpose.hpp"

namespace yoke {
namespace {

constexpr int most_levels = 30;
// The next three are multiples of a level's entries. On a mesh most terms of A P fall together, and
// R A P is then smaller still. Only a larger A P calls for a forecast.
constexpr double most_harmless_image = 1.7;
constexpr double most_smoothed_fill = 2;
// Unsmoothed levels correct less, and are worth their cost only if they shrink.
constexpr double most_unsmoothed_fill = 0.6;
// Filling a level up to this size costs nothing.
constexpr double harmless_entries = 200000;

bool must_be_coarsest(int depth, const AmgOptions& options) {
  // The user's coarse solver takes the coarsest mesh as it is.
  const bool ends_with_mesh = options.geometry != nullptr && options.coarse;
  return depth + 1 == most_levels || (ends_with_mesh && !options.has_mesh_below(depth));
}

/// All that the Galerkin product is made of.
template <class S>
struct Factors {
  Transfers<S> transfers;
  Modes<S> coarse_left_modes;
  Matrix<S> image;  // A P. It is empty if the level does not coarsen.
};

template <class S>
Factors<S> factors_of(LevelMatrix<S>& level, const Coarsening<S>& coarsening, Reach reach) {
  auto [right, left] = coarsening.make_prolongators(level, reach);
  if (right.matrix.empty()) return {};
  Matrix<S> r = transpose(level.symmetric ? right.matrix : std::exchange(left.matrix, {}));
  Matrix<S> image = multiply_keeping(level.matrix, right.matrix, ColumnOrder::any);
  return {{std::move(right.matrix), std::move(r), std::move(right.coarse_modes)},
          std::move(left.coarse_modes),
          std::move(image)};
}

/// In a graph with no geometry, such as a social network, an aggregate has nearly as many
/// neighbours as all its nodes together, and a smoothed prolongator multiplies them. Such a level
/// gets an unsmoothed one, or is the last.
template <class S>
Factors<S> sparse_factors_of(LevelMatrix<S>& level, const Coarsening<S>& coarsening) {
  Factors<S> factors = factors_of(level, coarsening, Reach::several_nodes);
  if (factors.image.empty()) return factors;
  const auto entries = static_cast<double>(level.matrix.entries());
  const double affordable = std::max(most_smoothed_fill * entries, harmless_entries);
  const Matrix<S>& p = factors.transfers.prolongation;
  if (factors.image.entries() <= most_harmless_image * entries ||
      std::pow(p.columns()->layout()->total(), 2) <= affordable) {
    return factors;
  }
  const double forecast = forecast_entries(factors.transfers.restriction, factors.image);
  if (forecast <= affordable) return factors;
  const double reach = static_cast<double>(p.entries()) / static_cast<double>(p.rows()->total());
  factors = {};
  if (forecast / (reach * reach) > most_unsmoothed_fill * entries) return {};
  return factors_of(level, coarsening, Reach::one_node);
}

/// Gives the hierarchy's last level its transfers and replaces `current` by the next coarser
/// matrix, or returns false if there is none.
template <class T, class S>
bool coarsen(LevelMatrix<S>& current, const Coarsening<S>& coarsening, Hierarchy<T, S>& hierarchy,
             const AmgOptions& options) {
  auto [transfers, left_modes, image] = options.has_mesh_below(current.depth)
                                            ? factors_of(current, coarsening, Reach::several_nodes)
                                            : sparse_factors_of(current, coarsening);
  if (image.empty()) return false;
  current = galerkin_level(std::move(current), std::move(image), transfers, left_modes,
                           hierarchy.levels.back(), options);
  if (options.refreshes) hierarchy.transfers.push_back(std::move(transfers));
  return true;
}

}  // namespace

template <class T, class S>
Hierarchy<T, S> build_hierarchy(LevelMatrix<S> finest, const AmgOptions& options,
                                std::vector<LevelReport>& reports, Stopwatch& watch) {
  Hierarchy<T, S> hierarchy;
  LevelMatrix<S> current = std::move(finest);
  for (bool more = true; more;) {
    const LayoutPtr nodes = current.matrix.rows();
    reports.push_back(level_report(current.matrix));
    const auto coarsening = choose_coarsening(current, options);
    LevelSystem<T> system(current, coarsening.get(), options);

    Level<T>& level = hierarchy.levels.emplace_back();
    more = coarsening != nullptr && !must_be_coarsest(current.depth, options) &&
           coarsen(current, *coarsening, hierarchy, options);
    if (hierarchy.levels.size() == 1) hierarchy.finest = system.product();
    level.smoother = more ? system.make_smoother() : system.make_coarse_solver();
    reports.back().setup_seconds = watch.lap(*nodes);
  }
  return hierarchy;
}

#define YOKE_INSTANTIATE(T, S)                                                   \
  template Hierarchy<T, S> build_hierarchy<T>(LevelMatrix<S>, const AmgOptions&, \
                                              std::vector<LevelReport>&, Stopwatch&)
YOKE_INSTANTIATE(float, float);
YOKE_INSTANTIATE(float, double);
YOKE_INSTANTIATE(double, double);
#undef YOKE_INSTANTIATE

}  // namespace yoke
