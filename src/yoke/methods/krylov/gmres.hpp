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
      dot(r, r, dots(0));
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

  /// One Arnoldi step, by modified Gram-Schmidt.
  void extend(int k, Monitor& monitor) {
    Vector<T>& w = basis(v_, k + 1);
    this->preconditioner().apply(v_[k], basis(z_, k));
    this->multiply(z_[k], w, dots(0), v_[0]);
    for (int j = 0; j <= k; ++j) {
      combine(w, {w, -dots(j).cross * v_[j]}, dots(j + 1), j < k ? &v_[j + 1] : nullptr);
    }
    on_each_part<RotateColumn>(k);
    combine(w, {1 / scalars_.at(GmresPlaces::norm) * w});
    monitor.record(scalars_.at(GmresPlaces::residual_square), scalars_.at(GmresPlaces::pivot));
  }

  template <class Kernel>
  void on_each_part(int argument) {
    for (int p = 0; p < this->rows()->parts(); ++p) {
      launch(this->rows()->device(p), 1, Kernel{scalars_[p], at_, argument});
    }
  }

  [[nodiscard]] Dots dots(int j) const { return Dots(scalars_.at(at_.dots(j))); }

  Vector<T>& basis(std::deque<Vector<T>>& vectors, std::size_t k) const {
    return k < vectors.size() ? vectors[k] : vectors.emplace_back(this->rows());
  }

  GmresPlaces at_{this->restart()};
  Scalar scalars_{this->rows(), at_.count()};
  std::deque<Vector<T>> v_, z_;
};

}  // namespace yoke
