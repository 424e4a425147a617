#include "yoke/methods/multigrid/auxiliary_space.hpp"

#include "yoke/core/error.hpp"
#include "yoke/methods/multigrid/auxiliary_complex.hpp"
#include "yoke/methods/multigrid/auxiliary_gradients.hpp"
#include "yoke/methods/multigrid/auxiliary_kernels.hpp"
#include "yoke/methods/multigrid/equilibration.hpp"
#include "yoke/methods/relax/polynomial.hpp"
#include "yoke/sparse/algebra/multiply.hpp"
#include "yoke/sparse/algebra/scaling.hpp"
#include "yoke/sparse/algebra/transpose.hpp"
#include "yoke/sparse/formats/sliced.hpp"

namespace yoke {
namespace {

// A lower degree is as fast on a coarse mesh, but its iterations grow with refinement.
constexpr Chebyshev edge_smoother{3, 1.0 / 15, 1};

/// A symmetric multiplicative cycle on the equilibrated matrix, in the precision T: it smooths,
/// corrects in each nodal space forwards and then backwards, and smooths again.
template <class T>
class EdgeCycle final : public Solver<T> {
 public:
  struct NodalSpace {
    MatrixOperatorPtr<T> prolongation;
    MatrixOperatorPtr<T> restriction;
    MatrixOperatorPtr<T> image;  // A P, which updates the residual faster than A does.
    Solver<T>* solver;
    Vector<T> b = {};
    Vector<T> x = {};
  };

  EdgeCycle(const MatrixOperatorPtr<T>& matrix, std::vector<NodalSpace> spaces)
      : Solver<T>(matrix), smoother_(matrix, edge_smoother), spaces_(std::move(spaces)) {}

  void apply(const Vector<T>& b, Vector<T>& x) override {
    smoother_.apply(b, x);
    this->matrix().residual(b, x, scratch(residual_, b.layout()));
    const auto last = static_cast<int>(spaces_.size()) - 1;
    for (int k = -last; k <= last; ++k) {
      NodalSpace& space = spaces_[last - std::abs(k)];
      space.restriction->apply(residual_, scratch(space.b, space.solver->rows()));
      space.solver->apply(space.b, scratch(space.x, space.solver->rows()));
      space.prolongation->multiply(space.x, x, {.first = {1, &x}});
      if (k < last)
        space.image->multiply(space.x, residual_, {.product = -1, .first = {1, &residual_}});
    }
    smoother_.improve(b, x);
  }

  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return spaces_[0].solver->is_fixed_and_symmetric();
  }

 private:
  Polynomial<T> smoother_;
  std::vector<NodalSpace> spaces_;
  Vector<T> residual_;
};

template <class T>
class AuxiliarySpace final : public Solver<double> {
 public:
  AuxiliarySpace(const System<double>& system, const EdgeMesh& mesh, AmgOptions options)
      : Solver<double>(system.product),
        a_(system.matrix),
        mesh_(mesh),
        options_(std::move(options)),
        diagonal_(free_diagonal(a_)) {
    for (const Vector<double>& lengths : mesh.vectors)
      spaces_.push_back({interpolation(lengths), {}, {}});
    set_up_cycle();
  }

  void apply(const Vector<double>& b, Vector<double>& x) override { cycle_->apply(b, x); }
  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return cycle_->is_fixed_and_symmetric();
  }

  /// Keeps the nodal spaces and, while they fit, their coarse levels.
  [[nodiscard]] bool refresh() override {
    // New values may change which gradients are in the null space.
    if (!options_.refreshes || !mesh_.annuls_gradients) return false;
    set_up_cycle();
    return true;
  }

 private:
  struct Space {
    Matrix<double> basis;  // The interpolation P from nodes to edges.
    Matrix<T> galerkin;    // Pᵀ A P
    SolverPtr<T> solver;
  };

  [[nodiscard]] Matrix<double> interpolation(const Vector<double>& lengths) const {
    const Matrix<double>& g = mesh_.gradient;
    auto values = g.entry_buffers<double>();
    for_each_row(*g.rows(), [&](int p) {
      return InterpolateToEdges{g[p], diagonal_[p], lengths[p], values[p].data()};
    });
    return {g.pattern(), std::move(values)};
  }

  void set_up_cycle() {
    cycle_ = nullptr;
    Equilibration scales = equilibrate(a_, true, options_.sign);
    if (scales.singular_rows > 0) throw MethodError("the diagonal is not definite");
    std::vector<typename EdgeCycle<T>::NodalSpace> operators;
    for (Space& space : spaces_) {
      // The Galerkin product is in double, since its terms nearly cancel.
      const Matrix<double> image = multiply(a_, space.basis);
      Matrix<double> galerkin = multiply(transpose(space.basis), image);
      const double size =
          total_over_rows(*galerkin.rows(), [&](int p) { return LargestDiagonal{galerkin[p]}; })[0];
      for_each_row(*galerkin.rows(), [&](int p) {
        return RegulariseDiagonal{galerkin[p], size > 0 ? size : 1, galerkin.values_to_renew(p)};
      });
      Vector<double> unit(galerkin.rows());
      fill(unit, size > 0 ? 1 / std::sqrt(size) : 1);
      set_up_solver(space, scale<T>(unit, galerkin, unit));
      const Matrix<T> prolongation = scale<T>(scales.inverse, space.basis, unit);
      operators.push_back({make_sliced(prolongation), make_sliced(transpose(prolongation)),
                           make_sliced(scale<T>(scales.left, image, unit)), space.solver.get()});
    }
    auto cycle = std::make_unique<EdgeCycle<T>>(
        make_sliced(scale<T>(scales.left, a_, scales.right)), std::move(operators));
    cycle_ = std::make_unique<Rescaled<double, T>>(make_operator(a_), std::move(scales.left),
                                                   std::move(cycle), std::move(scales.right));
  }

  void set_up_solver(Space& space, Matrix<T> galerkin) {
    if (space.solver) {
      for (int p = 0; p < galerkin.parts(); ++p) {
        copy_values(galerkin.device(p), space.galerkin.values_to_renew(p), galerkin[p].values,
                    galerkin[p].entries);
      }
      if (space.solver->refresh()) return;
    }
    space.solver = nullptr;
    space.galerkin = std::move(galerkin);
    space.solver = make_amg<T>({space.galerkin, make_operator(space.galerkin), true}, options_);
  }

  Matrix<double> a_;
  const EdgeMesh& mesh_;
  AmgOptions options_;
  Vector<double> diagonal_;
  std::vector<Space> spaces_;
  SolverPtr<double> cycle_;
};

/// A cycle between two corrections of the gradients.
class WithGradients final : public Solver<double> {
 public:
  WithGradients(SolverPtr<double> cycle, GradientSpace gradients)
      : Solver<double>(cycle->shared_matrix()),
        cycle_(std::move(cycle)),
        gradients_(std::move(gradients)) {}

  void apply(const Vector<double>& b, Vector<double>& x) override {
    fill(x, 0);
    gradients_.correct(b, x);
    cycle_->improve(b, x);
    matrix().residual(b, x, scratch(residual_, b.layout()));
    gradients_.correct(residual_, x);
  }
  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return cycle_->is_fixed_and_symmetric();
  }

 private:
  SolverPtr<double> cycle_;
  GradientSpace gradients_;
  Vector<double> residual_;
};

}  // namespace

SolverPtr<double> make_auxiliary_space(const System<double>& system, const EdgeMesh& mesh,
                                       const AmgOptions& options, GradientEnergies& found) {
  const auto make = [&](const System<double>& real) -> SolverPtr<double> {
    if (!real.symmetric || options.sign < 0)
      throw MethodError("the matrix is not symmetric with a positive diagonal");
    if (options.storage == Storage::full)
      return std::make_unique<AuxiliarySpace<double>>(real, mesh, options);
    return std::make_unique<AuxiliarySpace<float>>(real, mesh, options);
  };
  if (mesh.is_complex) return make_complex_edge_solver(system, mesh, options, make, found);
  SolverPtr<double> cycle = make(system);
  if (mesh.annuls_gradients) return cycle;
  GradientSpace gradients(mesh.gradient, free_diagonal(system.matrix), system.matrix, {}, options);
  found = gradients.energies();
  if (gradients.empty()) return cycle;
  return std::make_unique<WithGradients>(std::move(cycle), std::move(gradients));
}

}  // namespace yoke
