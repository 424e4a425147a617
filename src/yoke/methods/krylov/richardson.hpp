#pragma once

#include "yoke/methods/krylov/krylov.hpp"

namespace yoke {

/// Repeats the preconditioner: how a relaxation, a cycle or a factorisation iterates by itself.
template <class T>
class Richardson final : public Krylov<T> {
 public:
  using Krylov<T>::Krylov;

  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return this->limits().absolute == 0 && this->limits().reduction == 0 &&
           this->preconditioner().is_fixed_and_symmetric();
  }

 private:
  void iterate(Vector<T>& r, Vector<T>& x, Monitor& monitor) override {
    Vector<T>& z = this->work(z_);
    while (monitor.running()) {
      this->preconditioner().apply(r, z);
      combine(x, {x, z});
      this->matrix().multiply(z, r, {.product = -1, .rhs = {1, &r}, .dots = rr_, .other = &z});
      monitor.record(rr_.square);
    }
  }

  bool run_unwatched(const Vector<T>& b, Vector<T>& x, const Limits& limits) override {
    return limits.absolute == 0 && limits.reduction == 0 &&
           this->preconditioner().repeat(b, x, limits.max_iterations);
  }

  Vector<T> z_;
  Dots rr_ = this->new_dots();
};

}  // namespace yoke
