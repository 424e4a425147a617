#pragma once

#include "yoke/methods/build.hpp"
#include "yoke/methods/direct/factorisation.hpp"
#include "yoke/parts/redistribution.hpp"
#include "yoke/sparse/distribution/transfer.hpp"

namespace yoke {

/// Factors the whole matrix on the host of the first rank.
template <class T>
class Direct final : public Solver<T> {
 public:
  Direct(const System<T>& system, bool trusts_zeros)
      : Solver<T>(system.product), whole_(system.rows()->gathered()) {
    const HostMatrix matrix = download(system.matrix);
    Ranks& ranks = system.rows()->ranks();
    ranks.together([&] {
      if (ranks.is_first()) factors_.emplace(matrix, system.symmetric, trusts_zeros);
    });
    regularity_ =
        static_cast<Regularity>(ranks.max(factors_ ? static_cast<int>(factors_->regularity()) : 0));
  }

  void apply(const Vector<T>& b, Vector<T>& x) override {
    redistribute(b, whole_);
    if (factors_) {
      const std::vector<T> rhs = whole_.to_host();
      std::vector<double> solution(rhs.begin(), rhs.end());
      factors_->solve_in_place(solution);
      whole_.from_host(std::vector<T>(solution.begin(), solution.end()).data());
    }
    redistribute(whole_, x);
  }

  [[nodiscard]] Regularity regularity() const { return regularity_; }

 private:
  Vector<T> whole_;
  std::optional<Factorisation> factors_;
  Regularity regularity_ = Regularity::regular;
};

template <class T>
SolverPtr<T> build_direct(const BuildRequest<T>& request) {
  const MatrixInfo& info = request.info;
  auto direct =
      std::make_unique<Direct<T>>(request.system, !info.profile().may_have_lost_couplings());
  if (info.findings != nullptr) info.findings->regularity = direct->regularity();
  return direct;
}

}  // namespace yoke
