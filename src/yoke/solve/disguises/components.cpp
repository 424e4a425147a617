#include "yoke/solve/disguises/components.hpp"

#include <fmt/format.h>

#include "yoke/solve/disguises/components_kernels.hpp"
#include "yoke/solve/disguises/nodes.hpp"

namespace yoke {
namespace {

/// How many other fields a row couples to on average, if the system has this many; else zero.
double coupled_fields(const DeviceProblem& problem, const Vector<double>& given, int components) {
  const Matrix<double>& a = problem.matrix;
  const GlobalIndex nodes = a.rows()->total() / components;
  // In a matrix that is not sparse, rows meet a node twice by chance.
  if (a.rows()->total() % components != 0 || nodes < 8 * a.entries() / a.rows()->total()) return 0;
  using Sample = SampleComponents;
  const auto found = total_over_sample(a, [&](int p) {
    return Sample{a[p], NodeKeys::of_columns(problem.coordinates, p), given[p], nodes};
  });
  // The layers of a thin grid share nodes too, but there only all layers together are balanced.
  const bool is_so = found[Sample::sharing] > 0.7 * found[Sample::sampled] &&
                     found[Sample::cancelling] < 0.6 * found[Sample::sampled];
  return is_so ? found[Sample::fields] / found[Sample::sampled] : 0;
}

/// Each piece keeps its share of the rows, in whole nodes.
LayoutPtr in_whole_nodes(const Layout& rows, int components) {
  std::vector<Index> nodes(rows.parts());
  for (int p = 0; p < rows.parts(); ++p) {
    nodes[p] = static_cast<Index>(rows.first(p + 1) / components - rows.first(p) / components);
  }
  return rows.with_rows(nodes)->widened(components);
}

}  // namespace

std::optional<Rearrangement> interleave_components(const SystemProfile& profile) {
  const DeviceProblem& problem = profile.problem;
  if (!may_hide_nodes(profile)) return std::nullopt;
  const Matrix<double>& a = problem.matrix;
  const Vector<double> given = given_numbers(problem);
  a.columns()->update(given);
  for (const Vector<double>& along : problem.coordinates) a.columns()->update(along);
  int components = 0;
  double most_coupled = 0;
  for (int count = 2; count <= largest_block; ++count) {
    if (problem.block_size > 1 && count != problem.block_size) continue;
    // A multiple of the true count passes too, but couples no more fields.
    const double coupled = coupled_fields(problem, given, count);
    if (coupled > 1.1 * most_coupled) components = count, most_coupled = coupled;
  }
  if (components == 0) return std::nullopt;

  Vector<double> places(a.rows());
  for_each_row(*a.rows(), [&](int p) {
    return InterleavedPlace{given[p], a.rows()->total() / components, components, places[p]};
  });
  return into_nodes(places, in_whole_nodes(*a.rows(), components), components,
                    fmt::format("its {} fields were stored one after the other", components));
}

}  // namespace yoke
