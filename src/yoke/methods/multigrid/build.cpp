#include "yoke/methods/multigrid/build.hpp"

#include "yoke/core/error.hpp"
#include "yoke/methods/multigrid/balancing.hpp"
#include "yoke/methods/multigrid/diagnosis/adapted_modes.hpp"
#include "yoke/methods/multigrid/diagnosis/diagnosis.hpp"
#include "yoke/methods/multigrid/surrogate.hpp"
#include "yoke/sparse/algebra/scaling.hpp"

namespace yoke {
namespace {

constexpr double least_void_contrast = 1e5;

/// Builds the user's smoother or coarse solver on any level. Empty if they have named none.
SolverFactory factory_for_levels(const std::shared_ptr<const SolverSettings>& settings,
                                 const MatrixInfo& parent, Position position) {
  if (!settings || settings->is_automatic()) return {};
  // A refresh may call it again, when most of what `parent` points to is gone.
  MatrixInfo inherited;
  inherited.relaxed_block_size = parent.relaxed_block_size;
  inherited.placer = parent.placer;
  const auto build = [settings, inherited, position]<class T>(const System<T>& level) {
    return build_nested<T>({*settings, level, info_of_level(level, inherited), position});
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

/// Multigrid on the matrix with its rows and columns balanced. Null if the sizes of the entries
/// suggest no better near-null space than constants.
SolverPtr<double> amg_on_balanced(const System<double>& system, const MatrixInfo& info,
                                  AmgOptions options) {
  const MatrixProfile& matrix = info.profile();
  if (matrix.zero_diagonals > 0 || options.block_size > 1 || options.modes != nullptr ||
      options.geometry != nullptr) {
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

/// Rounding the finished levels only perturbs each correction, and costs the square of the rounding
/// in energy. Galerkin products in single precision would cost the rounding itself.
void set_up_in_double(AmgOptions& options) {
  if (options.storage != Storage::half) return;
  options.storage = options.is_one_pass() ? Storage::rounded : Storage::full;
}

/// Whether Galerkin products in single precision would drown the energy of a stiff body's motion on
/// a soft one. That falls with the contrast, and with the square of the cells across the mesh.
bool loses_rigid_motions(const System<double>& system, const MatrixInfo& info, int block_size) {
  if (block_size == 1 || info.near_null_space == nullptr) return false;
  const double nodes = static_cast<double>(system.rows()->total()) / block_size;
  const double cells_squared = block_size == 2 ? nodes : std::pow(nodes, 2.0 / 3);
  return info.profile().contrast() * cells_squared > 5e7;
}

/// Multigrid on a system in double precision, with what its diagnosis calls for.
SolverPtr<double> amg_as_diagnosed(System<double> system, const MatrixInfo& info,
                                   AmgOptions options) {
  const Diagnosis diagnosis = diagnose(system.matrix, options.block_size, options.modes);
  const bool has_dense_rows = diagnosis.longest_sparse_row > 0 && options.geometry == nullptr;
  if (has_dense_rows) {
    system.matrix = without_dense_rows(system.matrix, diagnosis.longest_sparse_row);
    options.refreshes = false;
  }
  const bool is_plate = diagnosis.is_fourth_order && options.geometry == nullptr;
  // A stiff phase in void, as in topology optimisation, is struts and walls whatever the box's
  // shape.
  const bool is_in_void = options.block_size > 1 && options.modes != nullptr &&
                          options.geometry == nullptr &&
                          info.profile().contrast() > least_void_contrast;
  options.bends = system.symmetric && (diagnosis.is_slender || is_plate || is_in_void);
  const bool is_delicate = options.bends || diagnosis.is_too_anisotropic;
  if (is_delicate || loses_rigid_motions(system, info, options.block_size))
    set_up_in_double(options);
  Modes<double> modes;
  if (options.bends && options.modes == nullptr) {
    modes = bending_modes(system.matrix, options);
    options.modes = &modes;
  } else if (is_delicate && system.symmetric && diagnosis.is_unevenly_scaled &&
             !info.profile().may_mix_units) {
    modes = rescaled_modes(system.matrix, options.modes);
    options.modes = &modes;
    options.refreshes = false;
  }
  // Relaxation adapts the modes of a symmetric matrix to a few such rows, and balancing those of
  // any other.
  if (info.profile().may_mix_units || (!system.symmetric && diagnosis.has_outweighed_rows)) {
    if (SolverPtr<double> balanced = amg_on_balanced(system, info, options)) return balanced;
  }
  if (!has_dense_rows && options.block_size == info.as_stored.block_rows())
    system.matrix = info.as_stored;
  // A cycle on a mesh gains digits too fast for rounded products to save anything.
  options.lends_matrix = !has_dense_rows && options.geometry == nullptr;
  return make_amg(system, options, level_reports_of(info));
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
    return amg_as_diagnosed(system, info, options);
  } else {
    return make_amg(system, options, level_reports_of(info));
  }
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
      GradientEnergies unwanted;
      SetupFindings* const findings = request.info.findings;
      return make_auxiliary_space(system, *edges, options_of(request),
                                  findings != nullptr ? findings->gradients : unwanted);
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
  // Products of rows that differ this much would leave a float.
  const bool is_reducible = precision == Precision::automatic &&
                            info.entries >= least_reduced_entries &&
                            info.profile().largest_row < 1e16 * info.profile().smallest_row;
  return is_reducible ? Storage::half : Storage::full;
}

}  // namespace yoke
