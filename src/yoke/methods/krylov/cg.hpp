#pragma once

#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/methods/krylov/krylov_kernels.hpp"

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
    const bool smooths = monitor.is_inner();
    Vector<T>& own_x = smooths ? this->work(rough_x_) : x;
    if (smooths) {
      fill(own_x, 0);
      combine(this->work(smooth_r_), {r});
    }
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
      const Coefficient alpha = flexible ? flexible_step(r, q, monitor) : rz_.cross / qp_.cross;
      combine(own_x, {own_x, alpha * p});
      combine(r, {r, -alpha * q}, rr_);
      if (smooths) smooth(r, x);
      monitor.record((smooths ? ss_ : rr_).square, qp_.cross, Divisor::of_one_sign, rr_.square);
    }
  }

  /// Zhou and Walker, "Residual smoothing techniques for iterative methods". CG's own residual
  /// stays many times above the part of b that no x can match, and this one falls to it.
  void smooth(const Vector<T>& r, Vector<T>& x) {
    Vector<T>& change = z_;
    combine(change, {r, -1 * smooth_r_}, change_dots_, &smooth_r_);
    const Coefficient share = -change_dots_.cross / change_dots_.square;
    combine(smooth_r_, {smooth_r_, share * change}, ss_);
    combine(x, {x, -share * x, share * rough_x_});
  }

  Coefficient flexible_step(const Vector<T>& r, const Vector<T>& q, const Monitor& monitor) {
    dot(r, q, rq_);
    for (int p = 0; p < this->rows()->parts(); ++p) {
      launch(this->rows()->device(p), 1,
             ChooseStep{monitor.on_device(p), rz_.cross[p], qp_.cross[p], qp_.square[p],
                        rq_.cross[p], step_[p]});
    }
    return step_;
  }

  Vector<T> z_, p_, q_, rough_x_, smooth_r_;
  Scalar step_{this->rows()};
  Dots rz_ = this->new_dots(), old_rz_ = this->new_dots(), zq_ = this->new_dots();
  Dots qp_ = this->new_dots(), rr_ = this->new_dots(), rq_ = this->new_dots();
  Dots change_dots_ = this->new_dots(), ss_ = this->new_dots();
};

}  // namespace yoke
