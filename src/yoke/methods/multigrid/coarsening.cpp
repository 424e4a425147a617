#include "yoke/methods/multigrid/coarsening.hpp"

#include "yoke/methods/multigrid/aggregation/smoothed_aggregation.hpp"
#include "yoke/methods/multigrid/geometric_coarsening.hpp"
#include "yoke/methods/relax/spectrum.hpp"

namespace yoke {
namespace {

constexpr GlobalIndex most_dense_rows = 200;
constexpr int lanczos_steps = 10;

}  // namespace

template <class T>
std::unique_ptr<Coarsening<T>> choose_coarsening(const LevelMatrix<T>& level,
                                                 const AmgOptions& options) {
  if (options.has_mesh_below(level.depth)) return make_geometric_coarsening<T>(options);
  if (level.matrix.scalar_rows()->total() <= most_dense_rows) return nullptr;
  return make_smoothed_aggregation<T>(options);
}

template <class T>
double estimate_spectral_bound(MatrixOperator<T>& a) {
  return 1.1 * largest_eigenvalue(a, lanczos_steps);
}

template std::unique_ptr<Coarsening<float>> choose_coarsening(const LevelMatrix<float>&,
                                                              const AmgOptions&);
template std::unique_ptr<Coarsening<double>> choose_coarsening(const LevelMatrix<double>&,
                                                               const AmgOptions&);
template double estimate_spectral_bound(MatrixOperator<float>&);
template double estimate_spectral_bound(MatrixOperator<double>&);

}  // namespace yoke
