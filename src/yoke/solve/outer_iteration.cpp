#include "yoke/solve/outer_iteration.hpp"

#include "yoke/methods/build.hpp"
#include "yoke/sparse/formats/runs.hpp"

namespace yoke {
namespace {

MatrixOperatorPtr<double> product_of(const DeviceProblem& problem, const Matrix<double>& a,
                                     Format format) {
  if (!problem.has_matrix) return problem.function;
  if (problem.geometry && problem.block_size == 1 && !problem.may_be_updated &&
      format == Format::automatic) {
    if (MatrixOperatorPtr<double> runs = make_runs(a)) return runs;
  }
  return make_operator(a, format);
}

}  // namespace

std::unique_ptr<Krylov<double>> build_outer_iteration(const SolverSettings& settings,
                                                      const SystemProfile& profile,
                                                      SetupFindings& findings) {
  const DeviceProblem& problem = profile.problem;
  const Matrix<double>& a = needs_only_blocks(settings) ? problem.matrix : profile.scalars();
  const System<double> system{a, product_of(problem, a, settings.format), profile.matrix.symmetric};
  MatrixInfo info = profile.info();
  info.findings = &findings;
  KrylovSetup<double> setup =
      prepare_iteration<double>({settings, system, info, {.is_outermost = true}});
  if (!problem.is_unknown.empty()) {
    // The padding then stays zero, and the iteration is that of the given system.
    Vector<double> mask(system.rows());
    combine(mask, {problem.is_unknown});
    Vector<double> ones(system.rows());
    fill(ones, 1);
    setup.preconditioner = std::make_unique<Rescaled<double, double>>(
        system.product, std::move(ones), std::move(setup.preconditioner), std::move(mask));
  }
  setup.preconditioner =
      keep_out_of(profile.null_space, system.symmetric, std::move(setup.preconditioner));
  if (problem.function) setup.matrix = problem.function;
  return make_iteration(method_of(settings), std::move(setup));
}

bool needs_only_blocks(const SolverSettings& settings) {
  const SolverSettings& inner = preconditioner_or_self(settings);
  return method_of(inner).works_on_blocks && settings.format == Format::automatic &&
         inner.format == Format::automatic;
}

}  // namespace yoke
