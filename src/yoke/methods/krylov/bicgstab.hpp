#pragma once

#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/methods/krylov/krylov_kernels.hpp"

namespace yoke {

/// Van der Vorst, "Bi-CGSTAB: a fast and smoothly converging variant of Bi-CG for the solution of
/// nonsymmetric linear systems".
template <class T>
class Bicgstab final : public Krylov<T> {
 public:
  using Krylov<T>::Krylov;

 private:
  void iterate(Vector<T>& r, Vector<T>& x, Monitor& monitor) override {
    Vector<T>& p = this->work(p_);
    Vector<T>& v = this->work(v_);
    Vector<T>& t = this->work(t_);
    Vector<T>& z = this->work(z_);
    // The usual shadow, r itself, breaks down at once when b lives on rows of the identity.
    fill_with_noise(this->work(shadow_));
    combine(p, {r}, rho_, &shadow_);
    while (monitor.running()) {
      this->preconditioner().apply(p, z);
      this->multiply(z, v, sigma_, shadow_);
      const Coefficient alpha = rho_.cross / sigma_.cross;
      combine(x, {x, alpha * z});
      combine(r, {r, -alpha * v}, saves_reduction_ ? half_rho_.shares() : Dots(), &shadow_);

      this->preconditioner().apply(r, z);
      this->multiply(z, t, saves_reduction_ ? tr_.shares() : tr_, r);
      if (saves_reduction_) foresee_rho(t);
      const Coefficient omega = tr_.cross / tr_.square;
      combine(x, {x, omega * z});
      combine(r, {r, -omega * t}, saves_reduction_ ? Dots() : rho_, &shadow_);
      monitor.record(rho_.square, rho_.cross);

      const Coefficient ratio = rho_.cross / sigma_.cross;
      combine(p, {r, ratio / omega * p, -ratio * v});
    }
  }

  /// Has the inner products of the next residual from those of its terms: Yang and Brent, "The
  /// improved BiCGStab method for large and sparse unsymmetric linear systems on parallel
  /// distributed memory architectures".
  void foresee_rho(const Vector<T>& t) {
    dot(t, shadow_, rho_.shares());
    Scalar::sum_over_parts(std::array{half_rho_.cross, tr_.cross, rho_.cross}, 2);
    for (const int p : this->rows()->launch_order()) {
      launch(this->rows()->device(p), 1,
             ForeseeRho{half_rho_.cross[p], tr_.cross[p], rho_.cross[p]});
    }
  }

  // It costs a pass over a vector, which only a reduction between ranks is worth.
  bool saves_reduction_ = this->rows()->ranks().size() > 1;
  Vector<T> p_, v_, t_, z_, shadow_;
  Dots rho_ = this->new_dots(), sigma_ = this->new_dots(), tr_ = this->new_dots();
  Dots half_rho_ = this->new_dots();
};

}  // namespace yoke
