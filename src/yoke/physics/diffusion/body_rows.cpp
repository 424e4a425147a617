#include "yoke/physics/diffusion/body_rows.hpp"

#include <algorithm>

namespace yoke {
namespace {

constexpr Index most_rows_of_run = 1024;
constexpr int lanes_per_run = 32;

}  // namespace

BodyRows::BodyRows(const DiffusionModel& model, const Space& space)
    : rows_(*space.rows()), first_rows_(model.bodies.size(), -1), runs_(rows_.parts()) {
  const Numbering& numbering = space.numbering();
  for (Index e = 0; e < numbering.domain().entities(); ++e) {
    if (numbering.start(e) == numbering.start(e + 1)) continue;
    const Index body = model.body_of_solid[numbering.domain().entity(e).cell];
    if (first_rows_[body] < 0) first_rows_[body] = numbering.start(e);
    for (int p = 0; p < rows_.parts(); ++p) {
      const auto offset = static_cast<Index>(rows_.first(p));
      const Index end = std::min(rows_.rows(p), numbering.start(e + 1) - offset);
      std::vector<RowRun>& runs = runs_[p];
      for (Index row = std::max(0, numbering.start(e) - offset); row < end; row = runs.back().end) {
        if (runs.empty() || runs.back().body != body || row - runs.back().first == most_rows_of_run)
          runs.push_back({row, row, body});
        runs.back().end = std::min(end, runs.back().first + most_rows_of_run);
      }
    }
  }
}

std::vector<BodySum> BodyRows::sums(const Vector<double>& x, const Vector<double>& weights) const {
  std::vector<double> totals(2 * first_rows_.size());
  for (const int p : rows_.launch_order()) {
    Device& device = rows_.device(p);
    const auto count = static_cast<Index>(runs_[p].size());
    if (count == 0) continue;
    const Buffer<BodySum> of_runs(device, count);
    launch(device, count, SumOverRuns{runs_[p].on(device), x[p], weights[p], of_runs.data()},
           lanes_per_run);
    const std::vector<BodySum> own = of_runs.to_host();
    for (Index k = 0; k < count; ++k) {
      totals[2 * runs_[p][k].body] += own[k].sum;
      totals[2 * runs_[p][k].body + 1] += own[k].of_sizes;
    }
  }
  rows_.ranks().reduce(totals, static_cast<int>(totals.size()));
  std::vector<BodySum> of_bodies(first_rows_.size());
  for (std::size_t b = 0; b < of_bodies.size(); ++b)
    of_bodies[b] = {totals[2 * b], totals[2 * b + 1]};
  return of_bodies;
}

void BodyRows::add(const std::vector<double>& factors, const Vector<double>& shape,
                   Vector<double>& x) const {
  for (const int p : rows_.launch_order()) {
    if (runs_[p].empty()) continue;
    Device& device = rows_.device(p);
    const Buffer<double> own(device, factors);
    launch(device, static_cast<Index>(runs_[p].size()),
           AddOverRuns{runs_[p].on(device), own.data(), shape[p], x[p]}, lanes_per_run);
  }
}

}  // namespace yoke
