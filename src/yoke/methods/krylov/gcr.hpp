#pragma once

#include "yoke/methods/krylov/krylov.hpp"

namespace yoke {

/// Eisenstat, Elman and Schultz, "Variational iterative methods for nonsymmetric systems of linear
/// equations", with restarts. The preconditioner may vary.
template <class T>
class Gcr final : public Krylov<T> {
 public:
  using Krylov<T>::Krylov;

  /// Its time goes into the basis, which a batch would only make larger.
  [[nodiscard]] bool takes_batches() const override { return false; }

 private:
  void iterate(Vector<T>& r, Vector<T>& x, Monitor& monitor) override {
    for (int k = 0; monitor.running(); k = (k + 1) % this->restart()) {
      if (k == static_cast<int>(directions_.size())) {
        directions_.push_back({Vector<T>(this->rows()), Vector<T>(this->rows()), this->new_dots()});
      }
      Direction& next = directions_[k];
      // Each step also takes the inner product that the following one needs.
      const auto partner = [&](int j) -> const Vector<T>& { return j < k ? directions_[j].q : r; };
      const auto dots = [&](int j) { return j < k ? overlaps_[j % 2] : next.qr; };
      this->preconditioner().apply(r, next.p);
      this->multiply(next.p, next.q, dots(0), partner(0));
      for (int j = 0; j < k; ++j) {
        const Coefficient beta = -dots(j).cross / directions_[j].qr.square;
        combine(next.p, {next.p, beta * directions_[j].p});
        combine(next.q, {next.q, beta * directions_[j].q}, dots(j + 1), &partner(j + 1));
      }
      const Coefficient alpha = next.qr.cross / next.qr.square;
      combine(x, {x, alpha * next.p});
      combine(r, {r, -alpha * next.q}, rr_);
      monitor.record(rr_.square, next.qr.cross);
    }
  }

  struct Direction {
    Vector<T> p;
    Vector<T> q;  // A p
    Dots qr;
  };
  std::vector<Direction> directions_;
  std::array<Dots, 2> overlaps_{this->new_dots(), this->new_dots()};
  Dots rr_ = this->new_dots();
};

}  // namespace yoke
