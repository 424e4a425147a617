#include "yoke/solve/planning/system_kind.hpp"

#include <fmt/format.h>

#include "yoke/core/error.hpp"
#include "yoke/methods/split/recognition.hpp"
#include "yoke/solve/system_profile.hpp"

namespace yoke {
namespace {

// The Jacobian of a compressible flow has at least so many unknowns a node.
constexpr int least_flow_block = 4;

SaddlePoint saddle_point_of(const SystemProfile& profile) {
  try {
    return recognise_saddle_point(profile.scalars(), profile.info());
  } catch (const MethodError& error) {
    if (profile.info().fields == nullptr) throw;
    profile.warning_of_fields = fmt::format("the fields were not used, since {}", error.what());
    return recognise_saddle_point(profile.scalars(), profile.info());
  }
}

std::optional<SystemKind> kind_of_saddle_point(const SystemProfile& profile) {
  switch (saddle_point_of(profile)) {
    case SaddlePoint::stokes:
      return SystemKind::stokes;
    case SaddlePoint::navier_stokes:
      return SystemKind::navier_stokes;
    case SaddlePoint::darcy:
      return SystemKind::darcy;
    case SaddlePoint::multipliers:
      return SystemKind::multipliers;
    case SaddlePoint::border:
      return SystemKind::bordered;
    case SaddlePoint::other:
      return SystemKind::constrained;
    case SaddlePoint::none:
      break;
  }
  return std::nullopt;
}

std::string_view name_of(SystemKind kind) {
  switch (kind) {
    case SystemKind::dominant:
      return "its diagonal dominates";
    case SystemKind::edges:
      return "its unknowns are on edges";
    case SystemKind::wave:
      return "it looks like a wave equation";
    case SystemKind::reservoir:
      return "it looks like a reservoir Jacobian";
    case SystemKind::stokes:
      return "it looks like Stokes flow";
    case SystemKind::navier_stokes:
      return "it looks like Navier-Stokes flow";
    case SystemKind::darcy:
      return "it looks like mixed Darcy flow";
    case SystemKind::multipliers:
      return "it has Lagrange multipliers";
    case SystemKind::bordered:
      return "it has a few dense rows";
    case SystemKind::constrained:
      return "it has constraints, as a KKT matrix or a circuit does";
    default:
      return {};
  }
}

}  // namespace

SystemKind recognise(const SystemProfile& profile) {
  const DeviceProblem& problem = profile.problem;
  const MatrixProfile& matrix = profile.matrix;
  if (problem.edges) return SystemKind::edges;
  const bool has_nodes = problem.block_size > 1;
  if (problem.geometry && matrix.may_be_definite()) {
    return has_nodes ? SystemKind::solid : SystemKind::diffusion;
  }
  // Jacobi's estimate of the error would be blind to a smooth error among even a few other rows.
  if (!matrix.lacks_diagonal() && matrix.share_weakly_grounded == 0 && !has_nodes) {
    return SystemKind::dominant;
  }
  if (matrix.looks_like_waves()) return SystemKind::wave;
  if (matrix.may_be_definite()) {
    if (problem.matrix.block_rows() == 1) {
      if (const std::optional<SystemKind> kind = kind_of_saddle_point(profile)) return *kind;
    }
    if (has_nodes && profile.modes() != nullptr) return SystemKind::solid;
    return matrix.looks_like_diffusion() ? SystemKind::diffusion : SystemKind::definite;
  }
  if (matrix.diagonal_has_one_sign() && matrix.looks_like_diffusion() && !has_nodes) {
    return SystemKind::diffusion;
  }
  if (matrix.complex_symmetric) return SystemKind::general;
  // Block sweeps need no scalar copy of the blocks, so none is made for them here.
  const bool is_flow = !matrix.symmetric && problem.matrix.block_rows() >= least_flow_block;
  if (is_flow) return SystemKind::flow_jacobian;
  if (!matrix.symmetric && is_reservoir_jacobian(profile.scalars(), profile.info())) {
    return SystemKind::reservoir;
  }
  return kind_of_saddle_point(profile).value_or(matrix.lacks_diagonal() ? SystemKind::constrained
                                                                        : SystemKind::general);
}

std::string describe(const SystemProfile& profile, SystemKind kind) {
  const MatrixProfile& matrix = profile.matrix;
  const DeviceProblem& problem = profile.problem;
  const char* diagonal = matrix.lacks_diagonal()           ? "zeros on the diagonal"
                         : !matrix.diagonal_has_one_sign() ? "a diagonal of mixed sign"
                         : matrix.positive_diagonals > 0   ? "a positive diagonal"
                                                           : "a negative diagonal";
  const char* symmetry = matrix.symmetric ? "" : matrix.complex_symmetric ? "complex " : "not ";
  std::string text = fmt::format("{}symmetric, with {}", symmetry, diagonal);
  const int block_size = matrix.symmetric ? problem.block_size : profile.relaxed_block_size();
  if (block_size > 1) text += fmt::format(", {0}x{0} blocks", block_size);
  if (problem.geometry && problem.geometry->is_advised) {
    text += block_size > 1 ? ", and its mesh gives coarser levels" : ", and its mesh is refined";
  }
  if (!name_of(kind).empty()) text += fmt::format(", and {}", name_of(kind));
  if (matrix.annuls_constants) {
    text += ", constants in its null space";
  } else if (matrix.bodies.count > 0) {
    text += ", and parts that float";
  }
  return text;
}

std::string advice_for(const SystemProfile& profile, SystemKind kind) {
  switch (kind) {
    case SystemKind::definite:
      return profile.modes() != nullptr
                 ? ""
                 : "if it is a solid, give its coordinates, and for edge elements their discrete "
                   "gradient too";
    case SystemKind::wave:
      return "an iteration suits only a few wavelengths, or a medium that absorbs";
    case SystemKind::flow_jacobian:
    case SystemKind::reservoir:
    case SystemKind::navier_stokes:
      return "a shorter time step makes such a Jacobian easier";
    case SystemKind::stokes:
    case SystemKind::darcy:
    case SystemKind::multipliers:
    case SystemKind::constrained:
      return "check that no constraint repeats or contradicts others";
    case SystemKind::general:
      return "if it couples several fields, give its block size or its fields";
    default:
      return "";
  }
}

}  // namespace yoke
