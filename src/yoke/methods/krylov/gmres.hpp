#pragma once

#include <deque>

#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/methods/krylov/krylov_kernels.hpp"

namespace yoke {

/// Saad, "A flexible inner-outer preconditioned GMRES algorithm", with restarts.
template <class T>
class Gmres final : public Krylov<T> {
 public:
  using Krylov<T>::Krylov;

  /// Its time goes into the basis, which a batch would only make larger.
  [[nodiscard]] bool takes_batches() const override { return false; }

 private:
  [[nodiscard]] bool has_each_iterate() const override { return false; }

  void iterate(Vector<T>& r, Vector<T>& x, Monitor& monitor) override {
    for (int earlier = 0; monitor.running();) {
      dot(r, r, new_dots_);
      on_each_part<RotateColumn>(-1);
      combine(basis(v_, 0), {1 / scalars_.at(GmresPlaces::norm) * r});
      for (int k = 0; k < this->restart() && monitor.running(); ++k) extend(k, monitor);

      const MonitorState& state = monitor.look();
      const int steps = state.iterations - std::exchange(earlier, state.iterations);
      if (steps == 0) return;
      on_each_part<SolveTriangle>(steps);
      Vector<T>& change = z_[0];
      combine(change, {scalars_.at(at_.rhs(0)) * change});
      for (int j = 1; j < steps; ++j) combine(change, {change, scalars_.at(at_.rhs(j)) * z_[j]});
      combine(x, {x, change});
      if (state.done == 0) this->matrix().residual(r, change, r);
    }
  }

  /// One Arnoldi step, by modified Gram-Schmidt in a form with two reductions: Świrydowicz and
  /// others, "Low synchronization Gram-Schmidt and generalized minimal residual algorithms".
  void extend(int k, Monitor& monitor) {
    Vector<T>& w = basis(v_, k + 1);
    this->preconditioner().apply(v_[k], basis(z_, k));
    this->matrix().apply(z_[k], w);
    project(w, k);
    on_each_part<CorrectProjections>(k);
    const auto along = [&](int j) { return -scalars_.at(at_.dots(j)) * v_[j]; };
    for (int j = 0; j <= k; j += 2) {
      const Dots dots = j + 2 > k ? new_dots_ : Dots();
      j < k ? combine(w, {w, along(j), along(j + 1)}, dots) : combine(w, {w, along(j)}, dots);
    }
    on_each_part<RotateColumn>(k);
    combine(w, {1 / scalars_.at(GmresPlaces::norm) * w});
    monitor.record(scalars_.at(GmresPlaces::residual_square), scalars_.at(GmresPlaces::pivot));
  }

  void project(const Vector<T>& w, int k) {
    constexpr int count = ProjectOnBasis<T>::count;
    const Layout& rows = *this->rows();
    for (const int p : rows.launch_order()) {
      for (int first = 0; first <= k; first += count) {
        ProjectOnBasis<T> kernel{w[p], v_[k][p]};
        for (int j = 0; j < count; ++j) kernel.basis[j] = v_[std::min(first + j, k)][p];
        reduce(rows.device(p), rows.rows(p), kernel, scalars_.at(at_.dots(first))[p]);
      }
    }
    scalars_.at(at_.dots(0)).sum_over_parts(2 * (k + 1));
  }

  template <class Kernel>
  void on_each_part(int argument) {
    for (int p = 0; p < this->rows()->parts(); ++p) {
      launch(this->rows()->device(p), 1, Kernel{scalars_[p], at_, argument}, 32);
    }
  }

  Vector<T>& basis(std::deque<Vector<T>>& vectors, std::size_t k) const {
    return k < vectors.size() ? vectors[k] : vectors.emplace_back(this->rows());
  }

  GmresPlaces at_{this->restart()};
  Scalar scalars_{this->rows(), at_.count()};
  Dots new_dots_{scalars_.at(GmresPlaces::new_dots)};
  std::deque<Vector<T>> v_, z_;
};

}  // namespace yoke
