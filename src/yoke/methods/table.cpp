// The table of methods. CONTRIBUTING.md says how to add one.

#include "yoke/methods/build.hpp"
#include "yoke/methods/callers_preconditioner.hpp"
#include "yoke/methods/direct/direct.hpp"
#include "yoke/methods/krylov/bicgstab.hpp"
#include "yoke/methods/krylov/cg.hpp"
#include "yoke/methods/krylov/cr.hpp"
#include "yoke/methods/krylov/gcr.hpp"
#include "yoke/methods/krylov/gmres.hpp"
#include "yoke/methods/krylov/minres.hpp"
#include "yoke/methods/method.hpp"
#include "yoke/methods/multigrid/build.hpp"
#include "yoke/methods/relax/ilu.hpp"
#include "yoke/methods/relax/point_implicit.hpp"
#include "yoke/methods/relax/polynomial.hpp"
#include "yoke/methods/relax/sor.hpp"
#include "yoke/methods/split/cpr.hpp"
#include "yoke/methods/split/fieldsplit.hpp"

namespace yoke {
namespace {

template <template <class> class Iteration, class T>
std::unique_ptr<Krylov<T>> make_krylov(KrylovSetup<T> setup) {
  return std::make_unique<Iteration<T>>(std::move(setup));
}

template <template <class> class Iteration>
constexpr ByPrecision<MakeKrylov> iterates_with{make_krylov<Iteration>, make_krylov<Iteration>};

template <class T>
SolverPtr<T> build_identity(const BuildRequest<T>& request) {
  return std::make_unique<Identity<T>>(request.system.product);
}

}  // namespace

std::span<const Method> all_methods() {
  static const Method table[] = {
      {.name = "auto"},

      {.name = "cg", .krylov = iterates_with<Cg>},
      {.name = "cr", .krylov = iterates_with<Cr>},
      {.name = "minres", .krylov = iterates_with<Minres>, .needs_definite_preconditioner = true},
      {.name = "gcr", .keys = {"restart"}, .krylov = iterates_with<Gcr>},
      {.name = "gmres", .keys = {"restart"}, .krylov = iterates_with<Gmres>},
      {.name = "bicgstab", .krylov = iterates_with<Bicgstab>},

      {.name = "jacobi",
       .keys = {"omega"},
       .step = {build_jacobi, build_jacobi},
       .preconditions_operators = true},
      {.name = "sor",
       .alias = "gauss-seidel",
       .keys = {"omega", "sweep"},
       .step = {build_sor, build_sor}},
      {.name = "chebyshev", .keys = {"degree"}, .step = {build_chebyshev, build_chebyshev}},
      {.name = "point-implicit",
       .keys = {"omega", "sweep", "block_size"},
       .step = {build_point_implicit, build_point_implicit},
       .works_on_blocks = true,
       .repeats_own_sweeps = true,
       .advice_on_divergence = "the diagonal blocks are too weak for sweeps alone, so try a "
                               "smaller time step, omega below 1, or method = \"auto\""},
      {.name = "ilu",
       .keys = {"fill", "ordering", "block_size"},
       .step = {build_ilu, build_ilu},
       .works_on_blocks = true},

      {.name = "amg",
       .keys = {"cycle", "pre", "post", "smoother", "coarse", "block_size"},
       .step = {build_amg, build_amg},
       .is_multigrid = true,
       .has_definite_form = true},
      {.name = "gmg",
       .keys = {"cycle", "pre", "post", "smoother", "coarse"},
       .step = {build_gmg, build_gmg},
       .is_multigrid = true},
      {.name = "auxiliary-space",
       .keys = {"cycle", "pre", "post", "smoother", "coarse"},
       .step = {build_auxiliary_space, build_auxiliary_space},
       .is_multigrid = true},

      {.name = "fieldsplit",
       .keys = {"complement", "primal", "schur"},
       .step = {build_fieldsplit, build_fieldsplit},
       .is_multigrid = true,
       .has_definite_form = true},
      {.name = "cpr",
       .keys = {"pressure", "smoother", "block_size"},
       .step = {build_cpr, build_cpr},
       .is_multigrid = true},

      {.name = "direct", .step = {build_direct, build_direct}, .is_direct = true},
      {.name = "user",
       .step = {build_callers_preconditioner, build_callers_preconditioner},
       .is_callers = true,
       .preconditions_operators = true},
      {.name = "none", .step = {build_identity, build_identity}, .is_identity = true},
  };
  return table;
}

}  // namespace yoke
