#include "yoke/methods/split/schur.hpp"

#include <utility>

#include "yoke/methods/split/split_kernels.hpp"

namespace yoke {
namespace {

class DiagonalComplement final : public Operator<double> {
 public:
  explicit DiagonalComplement(Vector<double> inverse) : inverse_(std::move(inverse)) {}
  void apply(const Vector<double>& b, Vector<double>& x) override {
    apply_diagonal(inverse_, 1, b, x);
  }

 private:
  Vector<double> inverse_;
};

/// The solver `schur` on C + B diag(weights) Bᵀ.
class AssembledComplement final : public Operator<double> {
 public:
  AssembledComplement(const Splitting& splitting, const Vector<double>& weights)
      : system_(
            eliminate_others(splitting.whole(), splitting.constraints, weights, splitting.signs), 1,
            splitting.request),
        solver_(
            build_nested(system_.request(nested_settings(splitting.request.settings.schur, {})))) {}

  void apply(const Vector<double>& b, Vector<double>& x) override { solver_->apply(b, x); }
  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return solver_->is_fixed_and_symmetric();
  }

 private:
  Subsystem system_;
  SolverPtr<double> solver_;
};

Vector<double> inverse_schur_diagonal(const Splitting& splitting) {
  Vector<double> inverse;
  splitting.constraints.gather(splitting.roles.inverse_pivots(RowRole::constraint), inverse,
                               splitting.constraints.gathered(splitting.signs));
  return inverse;
}

/// The velocities that a smooth unit force would cause: much in the middle of a wide channel, and
/// little near a wall or under a short time step.
Vector<double> response_to_force(const Splitting& splitting, Solver<double>& primal) {
  Vector<double> diagonal;
  splitting.primal.gather(splitting.roles.pivots, diagonal,
                          splitting.primal.gathered(splitting.signs));
  // A solver in single precision has a narrow range.
  const double size = largest_size(diagonal);
  Vector<double> force(diagonal.layout());
  Vector<double> response(diagonal.layout());
  combine(force, {1 / size * diagonal});
  primal.apply(force, response);
  combine(response, {size * response});
  for_each_row(*response.layout(), [&](int p) { return ScaleResponse{diagonal[p], response[p]}; });
  return response;
}

/// A cycle on a matrix with convection may diverge along closed streamlines. The Krylov method
/// makes up for that, but the response would be ruined.
Vector<double> response_without_convection(const Splitting& splitting, const PrimalBlock& block) {
  const Subsystem viscous(block.viscous, block.node_size, splitting.request);
  const SolverSettings cycle = plain_solver("amg");
  BuildRequest<double> request = viscous.request(cycle);
  // Newton's method adds terms of either sign.
  request.position.must_be_definite = true;
  return response_to_force(splitting, *build_nested(request));
}

/// The response in the rows of the whole matrix, with their signs.
Vector<double> as_weights(const Splitting& splitting, const Vector<double>& response) {
  Vector<double> spread(splitting.whole().rows());
  Vector<double> weights(splitting.whole().rows());
  fill(spread, 0);
  splitting.primal.scatter(response, spread);
  apply_diagonal(splitting.signs, 1, spread, weights);
  return weights;
}

class CommutatorComplement final : public Operator<double> {
 public:
  CommutatorComplement(const Splitting& splitting, const PrimalBlock& block, Solver<double>& primal,
                       MatrixOperatorPtr<double> gradient)
      : inverse_diagonal_(inverse_schur_diagonal(splitting)),
        response_(block.convection.empty() ? response_to_force(splitting, primal)
                                           : response_without_convection(splitting, block)),
        laplacian_(splitting, as_weights(splitting, response_)),
        gradient_(std::move(gradient)) {
    if (block.convection.empty()) {
      response_ = {};
      return;
    }
    convection_ = make_operator(block.convection);
    divergence_ = make_operator(extract_block(splitting.whole(), {.rows = &splitting.constraints,
                                                                  .columns = &splitting.primal,
                                                                  .factors = &splitting.signs}));
  }

  void apply(const Vector<double>& b, Vector<double>& x) override {
    laplacian_.apply(b, x);
    if (convection_) {
      const LayoutPtr& primal = response_.layout();
      gradient_->multiply(x, scratch(velocity_, primal), {.weights = &response_});
      convection_->multiply(velocity_, scratch(carried_, primal), {.weights = &response_});
      // With the signs of the pivots, the two blocks off the diagonal have opposite signs.
      divergence_->residual(b, carried_, scratch(source_, b.layout()));
      laplacian_.apply(source_, x);
    }
    for_each_row(*b.layout(), [&](int p) {
      return AddWeighted{inverse_diagonal_[p], b[p], nullptr, x[p], x[p]};
    });
  }
  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return laplacian_.is_fixed_and_symmetric();
  }

 private:
  Vector<double> inverse_diagonal_;
  Vector<double> response_;
  AssembledComplement laplacian_;
  MatrixOperatorPtr<double> gradient_, convection_, divergence_;
  Vector<double> velocity_, carried_, source_;
};

}  // namespace

SchurInverse diagonal_complement(const Splitting& splitting) {
  return std::make_unique<DiagonalComplement>(inverse_schur_diagonal(splitting));
}

SchurInverse assembled_complement(const Splitting& splitting) {
  return std::make_unique<AssembledComplement>(splitting,
                                               splitting.roles.inverse_pivots(RowRole::primal));
}

SchurInverse commutator_complement(const Splitting& splitting, const PrimalBlock& block,
                                   Solver<double>& primal,
                                   const MatrixOperatorPtr<double>& gradient) {
  return std::make_unique<CommutatorComplement>(splitting, block, primal, gradient);
}

}  // namespace yoke
