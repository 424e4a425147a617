// What `solver Yoke;` selects. OpenFOAM's own residual decides when a solve ends, and Yoke solves
// for corrections. So a jump across a patch, which OpenFOAM applies only to the field itself,
// counts once, and a singular system keeps the level of its field.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "KeptSolvers.H"
#include "PstreamReduceOps.H"
#include "vector2D.H"

namespace Foam::yoke_foam {
namespace {

static_assert(std::is_same_v<scalar, double>, "The plug-in needs OpenFOAM in double precision");

// A second correction costs more than aiming a little low.
constexpr double margin = 0.9;
constexpr double deepest_reduction = 1e-12;

struct Norms {
  double one;
  double two;

  [[nodiscard]] double spread() const { return two > 0 ? one / two : 0; }
};

Norms norms_of(const scalarField& residual, const lduMesh& mesh) {
  vector2D sums(Zero);
  for (const scalar value : residual) sums += vector2D(mag(value), sqr(value));
  mesh.reduce(sums, sumOp<vector2D>());
  return {sums.x(), std::sqrt(sums.y())};
}

/// The reduction of the 2-norm that should bring the 1-norm down to `goal`. A solve tends to spread
/// the residual over more cells, and about as far as the last one did.
double reduction_for(double goal, const Norms& now, double last_spread) {
  const double share = goal < now.one ? goal / now.one : 1;
  const double spreading = std::max(1.0, last_spread / now.spread());
  return std::max(margin * share / spreading, deepest_reduction);
}

const char* text_of(Entries::Change change) {
  if (change == Entries::nothing) return "the same matrix";
  return change == Entries::new_values ? "new values" : "a new pattern";
}

}  // namespace

class YokeSolver final : public lduMatrix::solver {
 public:
  TypeNameNoDebug("Yoke");

  using lduMatrix::solver::solver;

  solverPerformance solve(scalarField& psi, const scalarField& source,
                          const direction component) const override {
    const System system{matrix_, interfaceBouCoeffs_, interfaces_, component};
    scalarField work(psi.size());
    system.multiply(psi, work);
    scalarField residual(psi.size());
    const scalar unit = normFactor(psi, source, work, residual);
    subtract(residual, source, work);
    matrix_.setResidualField(residual, fieldName_, true);
    Norms now = norms_of(residual, matrix_.mesh());

    solverPerformance result(typeName, fieldName_);
    result.initialResidual() = result.finalResidual() = now.one / unit;
    label& iterations = result.nIterations();
    const auto is_due = [&] {
      const bool has_converged = result.checkConvergence(tolerance_, relTol_, log_);
      return now.two != 0 && (iterations < minIter_ || (!has_converged && iterations < maxIter_));
    };

    FieldSolver& yoke = field_solver();
    const double goal = std::max(tolerance_ * unit, relTol_ * now.one);
    bool goes_on = is_due();
    if (goes_on) {
      const Entries::Change change = yoke.take(system);
      if (log_ >= 2) Info << "Yoke has " << text_of(change) << " for " << fieldName_ << endl;
    }
    while (goes_on) {
      const double reduction = reduction_for(goal, now, yoke.spread);
      iterations += yoke.solve(residual, work,
                               {reduction, std::max<label>(minIter_ - iterations, 1),
                                std::max(minIter_, maxIter_) - iterations});
      if (log_ >= 2) Info << yoke.report() << endl;
      psi += work;
      system.multiply(psi, work);
      subtract(residual, source, work);
      const Norms before = std::exchange(now, norms_of(residual, matrix_.mesh()));
      yoke.spread = now.spread();
      result.finalResidual() = now.one / unit;
      // Otherwise Yoke has failed, or the residual is only rounding.
      const bool has_gained = now.two < std::max(0.5, std::sqrt(reduction)) * before.two;
      goes_on = is_due() && has_gained;
    }
    if (!result.converged() && iterations < maxIter_ && now.two != 0) yoke.warn_of_failure();
    matrix_.setResidualField(residual, fieldName_, false);
    return result;
  }

 private:
  FieldSolver& field_solver() const {
    // `read` may have replaced the controls since the last solve.
    const Settings settings = read_settings(controlDict_);
    if (!solver_ || !solver_->serves(settings, matrix_.mesh().comm())) {
      solver_ = solver_for(matrix_.mesh(), fieldName_, settings);
    }
    return *solver_;
  }

  mutable std::shared_ptr<FieldSolver> solver_;
};

defineTypeName(YokeSolver);

const lduMatrix::solver::addsymMatrixConstructorToTable<YokeSolver> for_symmetric_matrices;
const lduMatrix::solver::addasymMatrixConstructorToTable<YokeSolver> for_asymmetric_matrices;

}  // namespace Foam::yoke_foam
