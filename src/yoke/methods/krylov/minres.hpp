#pragma once

#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/methods/krylov/krylov_kernels.hpp"

namespace yoke {

/// Paige and Saunders, "Solution of sparse indefinite systems of linear equations".
/// The preconditioner must be fixed and definite.
template <class T>
class Minres final : public Krylov<T> {
 public:
  using Krylov<T>::Krylov;

 private:
  void iterate(Vector<T>& r, Vector<T>& x, Monitor& monitor) override {
    const Vector<T>& signs = this->row_signs();
    // The Lanczos vectors are u / beta, and v is the preconditioned one.
    Vector<T>& u = this->work(u_);
    Vector<T>& old_u = this->work(old_u_);
    Vector<T>& v = this->work(v_);
    Vector<T>& w = this->work(w_);
    Vector<T>& old_w = this->work(old_w_);
    for (Vector<T>* vector : {&old_u, &w, &old_w}) fill(*vector, 0);
    apply_diagonal(signs, 1, r, u, *this->rows());
    if (!signs.empty()) combine(r, {u});
    precondition({});
    const Scalar beta = get(offsetof(MinresScalars, beta));
    const Scalar gamma = get(offsetof(MinresScalars, gamma));
    const Scalar sn = get(offsetof(MinresScalars, sn));
    while (monitor.running()) {
      combine(v, {get(offsetof(MinresScalars, sign)) / beta * z_});
      this->matrix().multiply(v, z_, {.weights = signs.empty() ? nullptr : &signs});
      combine(old_u, {z_, -beta / get(offsetof(MinresScalars, old_beta)) * old_u}, alpha_.shares(),
              &v);
      if (!monitor.sum({alpha_})) return;
      combine(old_u, {old_u, -alpha_.cross / beta * u});
      std::swap(u, old_u);
      precondition(alpha_.cross);

      combine(old_w, {1 / gamma * v, -get(offsetof(MinresScalars, delta)) / gamma * w,
                      -get(offsetof(MinresScalars, old_epsilon)) / gamma * old_w});
      std::swap(w, old_w);
      combine(x, {x, get(offsetof(MinresScalars, phi)) * w});
      const Coefficient along_u =
          get(offsetof(MinresScalars, phi_bar)) * get(offsetof(MinresScalars, cs)) / beta;
      const Dots rr = monitor.dots_for(rr_);
      combine(r, {sn * sn * r, -along_u * u}, rr);
      monitor.record(rr, uz_.cross, Divisor::of_one_sign);
    }
  }

  void precondition(const Scalar& alpha) {
    this->preconditioner().apply(u_, this->work(z_));
    dot(u_, z_, uz_);
    for (int p = 0; p < this->rows()->parts(); ++p) {
      launch(this->rows()->device(p), 1,
             MinresStep{reinterpret_cast<MinresScalars*>(scalars_[p]), alpha[p], uz_.cross[p]});
    }
  }

  [[nodiscard]] Scalar get(std::size_t offset) const {
    return scalars_.at(static_cast<int>(offset / sizeof(double)));
  }

  Vector<T> u_, old_u_, v_, z_, w_, old_w_;
  Scalar scalars_{this->rows(), sizeof(MinresScalars) / sizeof(double)};
  Dots alpha_ = this->new_dots(), uz_ = this->new_dots(), rr_ = this->new_dots();
};

}  // namespace yoke
