#include "shared_problem.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "yoke/device/catalog.hpp"

namespace yoke::bench {

SharedProblem::SharedProblem(const Problem& whole, const RanksPtr& ranks)
    : whole_(whole), cpu_(open_device("cpu")), distribution_(whole.matrix, whole, ranks, *cpu_) {
  distribution_.partition(std::vector<double>(ranks->size(), 1));
  if (!distribution_.moves_rows()) return;
  HostArray rhs = whole.rhs;
  rhs.columns = 1;
  share_ = Problem{
      {distribution_.hints(), distribution_.matrix()}, distribution_.bring(std::move(rhs)), {}};
}

int SharedProblem::unknowns_per_node() const {
  return std::max(1, distribution_.shape().block_size);
}

HostArray SharedProblem::gather(HostArray own_x) const {
  return distribution_.take_back(std::move(own_x));
}

}  // namespace yoke::bench
