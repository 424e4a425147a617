#include "yoke/methods/multigrid/build.hpp"

#include "yoke/core/error.hpp"
#include "yoke/methods/multigrid/balancing.hpp"
#include "yoke/methods/multigrid/surrogate.hpp"
#include "yoke/sparse/algebra/scaling.hpp"

namespace yoke {
namespace {

/// Builds the user's smoother or coarse solver on any level. Empty if they have named none.
SolverFactory factory_for_levels(const std::shared_ptr<const SolverSettings>& settings,
                                 const MatrixInfo& parent, Position position) {
  if (!settings || settings->is_automatic()) return {};
  // It holds copies, since a refresh may call it again.
  const auto build = [settings, parent, position]<class T>(const System<T>& level) {
    return build_nested<T>({*settings, level, info_of_level(level, parent), position});
  };
  return {build, build};
}

template <class T>
AmgOptions options_of(const BuildRequest<T>& request) {
  const SolverSettings& settings = request.settings;
  const MatrixInfo& info = request.info;
  AmgOptions options;
  options.storage = storage_for(request.precision(), info);
  options.format = request.format();
  options.cycle = {settings.cycle.value_or(Cycle::v), settings.pre.value_or(1),
                   settings.post.value_or(1)};
  options.smoother =
      factory_for_levels(settings.smoother, info, {.is_smoother = true, .format = options.format});
  options.coarse = factory_for_levels(settings.coarse, info, {.format = options.format});
  options.placer = info.placer;
  options.refreshes = info.may_be_updated;
  return options;
}

LevelReports level_reports_of(const MatrixInfo& info) {
  return info.findings != nullptr ? info.findings->levels : nullptr;
}

/// The largest divisor of the user's block size that aggregation takes.
int aggregated_block_size(int wanted, const Layout& rows) {
  check_block_size(wanted, rows);
  int size = std::min(wanted, largest_block);
  while (wanted % size != 0) --size;
  return size;
}

SolverPtr<double> amg_on_surrogate(const System<double>& system, const MatrixInfo& info,
                                   AmgOptions options) {
  const MatrixProfile& matrix = info.profile();
  const double sign = matrix.positive_diagonals >= matrix.negative_diagonals ? 1 : -1;
  const Matrix<double> surrogate = matrix.complex_symmetric ? complex_surrogate(system.matrix)
                                   : matrix.may_be_definite()
                                       ? wave_surrogate(system.matrix)
                                       : saddle_surrogate(system.matrix, sign);
  // Real and imaginary parts are no longer coupled.
  if (matrix.complex_symmetric && options.block_size == 2 && options.modes == nullptr)
    options.block_size = 1;
  options.sign = 1;
  options.refreshes = false;
  return make_amg<double>({surrogate, system.product, true}, options, level_reports_of(info));
}

/// Multigrid on the matrix with its rows and columns balanced. Null if constants are as good a
/// near-null space as any that the sizes of the entries suggest.
SolverPtr<double> amg_on_balanced(const System<double>& system, const MatrixInfo& info,
                                  AmgOptions options) {
  const MatrixProfile& matrix = info.profile();
  if (!matrix.may_mix_units || matrix.zero_diagonals > 0 || options.block_size > 1 ||
      options.modes != nullptr || options.geometry != nullptr) {
    return nullptr;
  }
  std::optional<Balance> balance = find_balance(system.matrix, matrix.symmetric);
  if (!balance) return nullptr;
  options.refreshes = false;
  SolverPtr<double> cycle =
      make_amg<double>({scale<double>(balance->left, system.matrix, balance->right), system.product,
                        system.symmetric},
                       options, level_reports_of(info));
  return std::make_unique<Rescaled<double, double>>(system.product, std::move(balance->left),
                                                    std::move(cycle), std::move(balance->right));
}

template <class T>
SolverPtr<T> nodal_multigrid(const BuildRequest<T>& request, AmgOptions options) {
  const MatrixInfo& info = request.info;
  System<T> system = request.system;
  if (info.is_level) return make_amg(system, options);

  system.symmetric = info.profile().may_be_definite();
  options.sign = info.profile().positive_diagonals > 0 ? 1 : -1;
  options.modes = info.near_null_space;
  options.block_size =
      aggregated_block_size(request.settings.block_size.value_or(info.block_size), *system.rows());
  if (options.geometry != nullptr) options.block_size = info.block_size;
  if constexpr (std::is_same_v<T, double>) {
    if (request.position.must_be_definite) return amg_on_surrogate(system, info, options);
    if (SolverPtr<double> balanced = amg_on_balanced(system, info, options)) return balanced;
    if (options.block_size == info.as_stored.block_rows()) system.matrix = info.as_stored;
  }
  return make_amg(system, options, level_reports_of(info));
}

}  // namespace

template <class T>
SolverPtr<T> build_amg(const BuildRequest<T>& request) {
  return nodal_multigrid(request, options_of(request));
}

template <class T>
SolverPtr<T> build_gmg(const BuildRequest<T>& request) {
  if (request.info.geometry == nullptr) {
    throw InputError("gmg needs a mesh, so it serves only a case's own system; try amg");
  }
  AmgOptions options = options_of(request);
  options.geometry = request.info.geometry;
  options.cycle.times_operations = true;
  return nodal_multigrid(request, options);
}

template <class T>
SolverPtr<T> build_auxiliary_space(const BuildRequest<T>& request) {
  if constexpr (std::is_same_v<T, double>) {
    if (const EdgeMesh* edges = request.info.edges) {
      System<double> system = request.system;
      system.symmetric = request.info.profile().may_be_definite();
      return make_auxiliary_space(system, *edges, options_of(request));
    }
  }
  throw InputError(
      "auxiliary-space serves only a whole system of edge elements, in double precision: that "
      "of a magnetostatic case, or one with --discrete-gradient and --coords");
}

template SolverPtr<float> build_amg(const BuildRequest<float>&);
template SolverPtr<double> build_amg(const BuildRequest<double>&);
template SolverPtr<float> build_gmg(const BuildRequest<float>&);
template SolverPtr<double> build_gmg(const BuildRequest<double>&);
template SolverPtr<float> build_auxiliary_space(const BuildRequest<float>&);
template SolverPtr<double> build_auxiliary_space(const BuildRequest<double>&);

Storage storage_for(Precision precision, const MatrixInfo& info) {
  if (precision == Precision::single_precision) return Storage::single;
  // Small systems gain nothing, and products of rows that differ this much would leave a float.
  const bool is_reducible = precision == Precision::automatic && info.entries >= 200000 &&
                            info.profile().largest_row < 1e16 * info.profile().smallest_row;
  return is_reducible ? Storage::half : Storage::full;
}

}  // namespace yoke
