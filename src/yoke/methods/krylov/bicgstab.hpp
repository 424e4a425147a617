#pragma once

#include "yoke/methods/krylov/krylov.hpp"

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
      combine(r, {r, -alpha * v});

      this->preconditioner().apply(r, z);
      this->multiply(z, t, tr_, r);
      const Coefficient omega = tr_.cross / tr_.square;
      combine(x, {x, omega * z});
      combine(r, {r, -omega * t}, rho_, &shadow_);
      monitor.record(rho_.square, rho_.cross);

      const Coefficient ratio = rho_.cross / sigma_.cross;
      combine(p, {r, ratio / omega * p, -ratio * v});
    }
  }

  Vector<T> p_, v_, t_, z_, shadow_;
  Dots rho_ = this->new_dots(), sigma_ = this->new_dots(), tr_ = this->new_dots();
};

}  // namespace yoke
