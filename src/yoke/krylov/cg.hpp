#pragma once

#include "yoke/krylov/krylov.hpp"

namespace yoke {

/// Hestenes and Stiefel, "Methods of conjugate gradients for solving linear systems". With a
/// varying preconditioner: Notay, "Flexible conjugate gradients".
template <class T>
class Cg final : public Krylov<T> {
 public:
  using Krylov<T>::Krylov;

 private:
  void iterate(Vector<T>& r, Vector<T>& x, Monitor& monitor) override {
    Vector<T>& z = this->work(z_);
    Vector<T>& p = this->work(p_);
    Vector<T>& q = this->work(q_);
    const bool flexible = !this->preconditioner().is_fixed_and_symmetric();
    for (bool first = true; monitor.running(); first = false) {
      this->preconditioner().apply(r, z);
      std::swap(rz_, old_rz_);
      dot(r, z, rz_);
      if (first) {
        std::swap(p, z);
      } else if (flexible) {
        dot(z, q, zq_);
        combine(p, {z, -zq_.cross / qp_.cross * p});
      } else {
        combine(p, {z, rz_.cross / old_rz_.cross * p});
      }
      this->multiply(p, q, qp_, p);
      const Coefficient alpha = rz_.cross / qp_.cross;
      combine(x, {x, alpha * p});
      combine(r, {r, -alpha * q}, rr_);
      monitor.record(rr_.square, qp_.cross, Divisor::of_one_sign);
    }
  }

  Vector<T> z_, p_, q_;
  Dots rz_ = this->new_dots(), old_rz_ = this->new_dots(), zq_ = this->new_dots();
  Dots qp_ = this->new_dots(), rr_ = this->new_dots();
};

}  // namespace yoke
