#pragma once

#include "yoke/direct/factorisation.hpp"
#include "yoke/krylov/solver.hpp"

namespace yoke {

/// Factors the whole matrix on the host.
template <class T>
class Direct final : public Solver<T> {
 public:
  explicit Direct(const System<T>& system)
      : Solver<T>(system.product), factors_(download(system.matrix), system.symmetric) {}

  void apply(const Vector<T>& b, Vector<T>& x) override {
    const std::vector<T> rhs = b.to_host();
    std::vector<double> solution(rhs.begin(), rhs.end());
    factors_.solve_in_place(solution);
    x.from_host(std::vector<T>(solution.begin(), solution.end()).data());
  }

  [[nodiscard]] bool looks_singular() const { return factors_.looks_singular(); }

 private:
  Factorisation factors_;
};

}  // namespace yoke
