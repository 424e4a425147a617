#pragma once

#include "yoke/krylov/solver.hpp"
#include "yoke/relax/relax_kernels.hpp"
#include "yoke/sparse/colouring.hpp"

namespace yoke {

/// An incomplete factorisation of each part without fill, in the order of a colouring. Meijerink
/// and van der Vorst, "An iterative solution method for linear systems of which the coefficient
/// matrix is a symmetric M-matrix".
template <class T>
class Ilu final : public Solver<T> {
 public:
  explicit Ilu(const System<T>& system)
      : Solver<T>(system.product),
        a_(system.matrix),
        colouring_(a_),
        values_(a_.template entry_buffers<T>()),
        inverse_pivots_(a_.rows()) {
    for (int colour = 0; colour < colouring_.colours(); ++colour) {
      colouring_.for_each_row_of(colour, Colouring::Rows::all, [&](int p, const Index* rows) {
        return FactorRows<T>{factors(p), rows};
      });
    }
  }

  void apply(const Vector<T>& b, Vector<T>& x) override {
    for (int colour = 0; colour < colouring_.colours(); ++colour) substitute(colour, b, x);
    for (int colour = colouring_.colours() - 1; colour >= 0; --colour) substitute(colour, {}, x);
  }

 private:
  IluFactors<T> factors(int p) {
    return {a_[p], colouring_.colour_of(p), values_[p].data(), inverse_pivots_[p]};
  }

  void substitute(int colour, const Vector<T>& b, Vector<T>& x) {
    colouring_.for_each_row_of(
        colour, Colouring::Rows::all,
        [&](int p, const Index* rows) {
          return SubstituteRows<T>{factors(p), rows, b[p], x[p]};
        },
        a_.lanes());
  }

  Matrix<T> a_;
  Colouring colouring_;
  std::vector<Buffer<T>> values_;
  Vector<T> inverse_pivots_;
};

}  // namespace yoke
