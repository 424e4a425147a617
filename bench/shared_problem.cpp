#include "shared_problem.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "yoke/device/catalog.hpp"

namespace yoke::bench {

SharedProblem::SharedProblem(const Problem& whole, const RanksPtr& ranks)
    : whole_(whole), cpu_(open_device("cpu")), spread_(whole, ranks, *cpu_) {
  spread_.partition(std::vector<double>(ranks->size(), 1));
  if (!spread_.moves_rows()) return;
  HostArray rhs = whole.rhs;
  rhs.columns = 1;
  share_ = Problem{spread_.system(), spread_.bring(std::move(rhs)), {}};
}

int SharedProblem::unknowns_per_node() const { return std::max(1, spread_.shape().block_size); }

HostArray SharedProblem::gather(HostArray own_x) const {
  return spread_.take_back(std::move(own_x));
}

}  // namespace yoke::bench
