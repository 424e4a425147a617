#include "yoke/methods/multigrid/hierarchy.hpp"

#include <utility>

#include "yoke/methods/multigrid/coarsening.hpp"
#include "yoke/methods/multigrid/level_system.hpp"
#include "yoke/sparse/algebra/transpose.hpp"

namespace yoke {
namespace {

constexpr int most_levels = 30;

bool must_be_coarsest(int depth, const AmgOptions& options) {
  // The user's coarse solver takes the coarsest mesh as it is.
  const bool ends_with_mesh = options.geometry != nullptr && options.coarse;
  return depth + 1 == most_levels || (ends_with_mesh && !options.has_mesh_below(depth));
}

/// Gives the hierarchy's last level its transfers and replaces `current` by the next coarser
/// matrix, or returns false if there is none.
template <class T>
bool coarsen(LevelMatrix<T>& current, const Coarsening<T>& coarsening, Hierarchy<T>& hierarchy,
             const AmgOptions& options) {
  auto [right, left] = coarsening.make_prolongators(current);
  if (right.matrix.empty()) return false;
  Matrix<T> r = transpose(current.symmetric ? right.matrix : std::exchange(left.matrix, {}));
  Transfers<T> transfers{std::move(right.matrix), std::move(r), std::move(right.coarse_modes)};
  current = galerkin_level(std::move(current), transfers, left.coarse_modes,
                           hierarchy.levels.back(), options);
  if (options.refreshes) hierarchy.transfers.push_back(std::move(transfers));
  return true;
}

}  // namespace

template <class T>
Hierarchy<T> build_hierarchy(LevelMatrix<T> finest, const AmgOptions& options,
                             std::vector<LevelReport>& reports, Stopwatch& watch) {
  Hierarchy<T> hierarchy;
  LevelMatrix<T> current = std::move(finest);
  for (bool more = true; more;) {
    const LayoutPtr nodes = current.matrix.rows();
    reports.push_back(level_report(current.matrix));
    const auto coarsening = choose_coarsening(current, options);
    const LevelSystem<T> system(current, coarsening.get(), options);
    if (current.depth == 0) hierarchy.finest = system.product();

    Level<T>& level = hierarchy.levels.emplace_back();
    more = coarsening != nullptr && !must_be_coarsest(current.depth, options) &&
           coarsen(current, *coarsening, hierarchy, options);
    level.smoother = more ? system.make_smoother() : system.make_coarse_solver();
    reports.back().setup_seconds = watch.lap(*nodes);
  }
  return hierarchy;
}

template Hierarchy<float> build_hierarchy(LevelMatrix<float>, const AmgOptions&,
                                          std::vector<LevelReport>&, Stopwatch&);
template Hierarchy<double> build_hierarchy(LevelMatrix<double>, const AmgOptions&,
                                           std::vector<LevelReport>&, Stopwatch&);

}  // namespace yoke
