#include "hypre_system.hpp"

namespace yoke::bench {

HypreSystem::HypreSystem(const SharedProblem& shared)
    : own_rows_{static_cast<Index>(shared.first_row()), shared.own().matrix.rows},
      unknowns_per_node_(shared.unknowns_per_node()),
      matrix_(make_matrix(shared.own().matrix, own_rows_.first, own_rows_)),
      rhs_(make_vector(std::span(shared.own().rhs.values).first(own_rows_.count), own_rows_.first)),
      x_(make_vector(std::vector<double>(own_rows_.count), own_rows_.first)) {}

void HypreSystem::zero_x() { HYPRE_ParVectorSetConstantValues(x(), 0); }

HostArray HypreSystem::own_x() const {
  HostArray x{own_rows_.count, 1, std::vector<double>(own_rows_.count), {}};
  HYPRE_IJVectorGetValues(x_.get(), x.rows, nullptr, x.values.data());
  return x;
}

}  // namespace yoke::bench
