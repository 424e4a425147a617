#include "yoke/methods/multigrid/auxiliary_complex.hpp"

#include <array>

#include "yoke/methods/multigrid/auxiliary_gradients.hpp"
#include "yoke/methods/multigrid/auxiliary_kernels.hpp"
#include "yoke/sparse/blocks.hpp"

namespace yoke {
namespace {

/// The system as K + iB, where both parts have positive diagonals and K holds the curl.
struct EddyParts {
  PartsOfComplex form{};
  Matrix<double> k, b, sum;
};

EddyParts eddy_parts_of(const Matrix<double>& real_form, const Matrix<double>& gradient) {
  const Matrix<double> blocks = to_blocks(real_form, 2);
  const LayoutPtr& edges = blocks.rows();
  // A gradient has little energy in the part with the curl, and its full share in the mass matrix.
  Vector<double> potential(gradient.columns()->layout());
  Vector<double> field(edges);
  fill_with_noise(potential);
  make_operator(gradient)->apply(potential, field);
  blocks.columns()->update(field);
  const auto found = total_over_rows(*edges, [&](int p) {
    return WeighParts{blocks[p], field[p]};
  });
  const auto sign = [&](int part) { return found[WeighParts::votes + part] < 0 ? -1.0 : 1.0; };
  const auto weight = [&](int part) {
    return std::fabs(found[WeighParts::energy + part]) * found[WeighParts::trace + 1 - part];
  };
  const int curl = weight(1) < weight(0) || found[WeighParts::trace] == 0 ? 1 : 0;
  const PartsOfComplex form{curl, sign(curl), sign(1 - curl)};

  std::array values{blocks.entry_buffers<double>(), blocks.entry_buffers<double>(),
                    blocks.entry_buffers<double>()};
  for_each_row(*edges, [&](int p) {
    return SplitComplexMatrix{blocks[p], form, values[0][p].data(), values[1][p].data(),
                              values[2][p].data()};
  });
  const auto matrix = [&](int k) { return Matrix<double>(blocks.pattern(), std::move(values[k])); };
  return {form, matrix(0), matrix(1), matrix(2)};
}

class ComplexEdgeSolver final : public Solver<double> {
 public:
  ComplexEdgeSolver(const System<double>& system, const EddyParts& parts, const EdgeMesh& mesh,
                    const AmgOptions& options, const MakeEdgeCycle& make_cycle)
      : Solver<double>(system.product),
        form_(parts.form),
        k_(make_operator(parts.k)),
        b_(make_operator(parts.b)),
        cycle_(make_cycle({parts.sum, make_operator(parts.sum), true})),
        gradients_(mesh.gradient, free_diagonal(parts.sum), parts.k, parts.b, options) {
    for (Vector<double>* work : {&f_, &g_, &x_, &y_, &rf_, &rg_, &h_}) scratch(*work, k_->rows());
  }

  void apply(const Vector<double>& b, Vector<double>& x) override {
    const Layout& edges = *k_->rows();
    for_each_row(edges,
                 [&](int p) { return SplitComplexRhs{b[p], form_, f_[p], g_[p], x_[p], y_[p]}; });
    if (gradients_.empty()) {
      add_presb(f_, g_);
    } else {
      gradients_.correct(f_, g_, x_, y_);
      find_residual();
      add_presb(rf_, rg_);
      find_residual();
      gradients_.correct(rf_, rg_, x_, y_);
    }
    for_each_row(edges, [&](int p) { return JoinComplexSolution{x_[p], y_[p], form_, x[p]}; });
  }

  [[nodiscard]] bool is_fixed_and_symmetric() const override { return false; }
  [[nodiscard]] const GradientEnergies& energies() const { return gradients_.energies(); }

 private:
  void find_residual() {
    k_->residual(f_, x_, rf_);
    b_->multiply(y_, rf_, {.first = {1, &rf_}});
    k_->residual(g_, y_, rg_);
    b_->residual(rg_, x_, rg_);
  }

  /// Solves with [K -B; B K + 2B]. The sum of its block rows has the sum of the unknowns alone.
  /// Overwrites f and g.
  void add_presb(Vector<double>& f, Vector<double>& g) {
    combine(f, {f, g});
    cycle_->apply(f, h_);
    b_->residual(g, h_, g);
    cycle_->apply(g, f);
    combine(x_, {x_, h_, -1.0 * f});
    combine(y_, {y_, f});
  }

  PartsOfComplex form_;
  MatrixOperatorPtr<double> k_, b_;
  SolverPtr<double> cycle_;
  GradientSpace gradients_;
  // The right-hand side f + ig, the solution x + iy, and its residual.
  Vector<double> f_, g_, x_, y_, rf_, rg_, h_;
};

}  // namespace

SolverPtr<double> make_complex_edge_solver(const System<double>& system, const EdgeMesh& mesh,
                                           const AmgOptions& options,
                                           const MakeEdgeCycle& make_cycle,
                                           GradientEnergies& found) {
  auto solver = std::make_unique<ComplexEdgeSolver>(
      system, eddy_parts_of(system.matrix, mesh.gradient), mesh, options, make_cycle);
  found = solver->energies();
  return solver;
}

}  // namespace yoke
