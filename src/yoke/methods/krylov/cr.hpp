#pragma once

#include "yoke/methods/krylov/krylov.hpp"

namespace yoke {

/// The conjugate residual method of Stiefel, "Relaxationsmethoden bester Strategie zur Lösung
/// linearer Gleichungssysteme".
template <class T>
class Cr final : public Krylov<T> {
 public:
  using Krylov<T>::Krylov;

 private:
  void iterate(Vector<T>& r, Vector<T>& x, Monitor& monitor) override {
    Vector<T>& z = this->work(z_);
    Vector<T>& az = this->work(az_);
    Vector<T>& p = this->work(p_);
    Vector<T>& q = this->work(q_);
    Vector<T>& mq = this->work(mq_);
    // A varying preconditioner voids the recurrence for z, and with it the short formulas.
    const bool flexible = !this->preconditioner().is_fixed_and_symmetric();
    for (int step = 0; monitor.running(); ++step) {
      // In reduced precision a preconditioner is not quite linear, and z would drift from M r.
      if (flexible || step % 8 == 0) this->preconditioner().apply(r, z);
      std::swap(zaz_, old_zaz_);
      this->multiply(z, az, zaz_.shares(), z);
      const bool conjugates = flexible && step > 0;
      if (conjugates) dot(az, mq, other_.shares());
      if (!(conjugates ? monitor.sum({zaz_, other_}) : monitor.sum({zaz_}))) return;
      if (step == 0) {
        combine(p, {z});
        combine(q, {az});
      } else {
        const Coefficient beta =
            flexible ? -other_.cross / qmq_.cross : zaz_.cross / old_zaz_.cross;
        combine(p, {z, beta * p});
        combine(q, {az, beta * q});
      }
      this->preconditioner().apply(q, mq);
      dot(q, mq, qmq_.shares());
      if (flexible) dot(r, mq, other_.shares());
      if (!(flexible ? monitor.sum({qmq_, other_}) : monitor.sum({qmq_}))) return;
      const Coefficient alpha = (flexible ? other_ : zaz_).cross / qmq_.cross;
      combine(x, {x, alpha * p});
      if (!flexible) combine(z, {z, -alpha * mq});
      const Dots rr = monitor.dots_for(rr_);
      combine(r, {r, -alpha * q}, rr);
      monitor.record(rr, zaz_.cross, Divisor::nonzero);
    }
  }

  Vector<T> z_, az_, p_, q_, mq_;
  Dots zaz_ = this->new_dots(), old_zaz_ = this->new_dots(), qmq_ = this->new_dots();
  Dots other_ = this->new_dots(), rr_ = this->new_dots();
};

}  // namespace yoke
