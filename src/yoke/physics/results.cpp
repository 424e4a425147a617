#include "yoke/physics/results.hpp"

#include <fmt/core.h>

#include "yoke/core/error.hpp"
#include "yoke/parts/redistribution.hpp"
#include "yoke/physics/formula_table.hpp"
#include "yoke/sparse/operator.hpp"
#include "yoke/sparse/transfer.hpp"

namespace yoke {
namespace {

/// The axes along which vectors are reported: two for a mesh in a plane of constant z.
int axes_of(const Domain& domain) {
  const double height = domain.map(domain.patches()[0]).origin()[2];
  for (const Patch& patch : domain.patches()) {
    const Axes<double> tangents = domain.map(patch).tangents(lattice_of(patch.shape).centre());
    const double size = length(tangents[0]) + length(tangents[1]);
    const double rise = std::fabs(domain.map(patch).origin()[2] - height) +
                        std::fabs(tangents[0][2]) + std::fabs(tangents[1][2]) + length(tangents[2]);
    if (rise > 1e-9 * size) return 3;
  }
  return 2;
}

void drop_zeros(HostMatrix& matrix) {
  GlobalIndex kept = 0;
  for (GlobalIndex row = 0, k = 0; row < matrix.rows; matrix.row_starts[++row] = kept) {
    for (; k < matrix.row_starts[row + 1]; ++k) {
      if (matrix.values[k] == 0) continue;
      matrix.column_of[kept] = matrix.column_of[k];
      matrix.values[kept++] = matrix.values[k];
    }
  }
  matrix.column_of.resize(kept);
  matrix.values.resize(kept);
}

}  // namespace

std::vector<std::vector<Location>> locate_probes(const Case& given, const Domain& domain) {
  if (given.probes.empty()) return {};
  const Locator locator(domain);
  const int axes = axes_of(domain);
  std::vector<std::vector<Location>> locations;
  for (const Probe& probe : given.probes) {
    if (std::ssize(probe.position) < axes)
      throw InputError(fmt::format("{}: this mesh needs three coordinates", probe.where));
    Position place = domain.map(domain.patches()[0]).origin();
    std::copy(probe.position.begin(), probe.position.end(), place.begin());
    if (!locations.emplace_back(locator.find(place)).empty()) continue;
    const auto [low, high] = locator.extent();
    throw InputError(fmt::format("{}: {} is outside the mesh, which lies between {} and {}",
                                 probe.where, in_words(place), in_words(low), in_words(high)));
  }
  return locations;
}

void add_samples(const Case& given, const std::vector<std::vector<Location>>& probes,
                 const Stage& stage, const Vector<double>& field) {
  const Space& space = stage.space;
  Outcome& outcome = stage.outcome;
  const int axes = axes_of(space.numbering().domain());
  const auto list = [&](const Position& vector) {
    return std::vector(vector.begin(), vector.begin() + axes);
  };
  const auto [least, greatest] = extrema_of(space, field);
  outcome.findings.push_back({{"extrema", "value", "min"}, {least.value}});
  outcome.findings.push_back({{"extrema", "value", "min_at"}, list(least.place)});
  outcome.findings.push_back({{"extrema", "value", "max"}, {greatest.value}});
  outcome.findings.push_back({{"extrema", "value", "max_at"}, list(greatest.place)});
  for (std::size_t k = 0; k < probes.size(); ++k) {
    const Sample sample = sample_at(space, field, probes[k], stage.cpu);
    outcome.findings.push_back({{"probes", given.probes[k].name, "value"}, {sample.value}});
    outcome.findings.push_back(
        {{"probes", given.probes[k].name, "gradient"}, list(sample.gradient)});
  }
}

void add_fields(const Mesh& coarse, const Stage& stage, const Vector<double>& field) {
  const Picture picture(stage.space, field, stage.cpu);
  if (picture.is_empty()) return;
  auto [values, gradients] = picture.at_nodes();
  stage.outcome.fields.on_nodes.push_back({"value", std::move(values)});
  stage.outcome.fields.on_nodes.push_back({"gradient", std::move(gradients), 3});
  add_mesh(coarse, picture, stage.outcome);
}

void add_mesh(const Mesh& coarse, const Picture& picture, Outcome& outcome) {
  const SpaceView space = picture.space();
  std::vector<std::int32_t> groups;
  groups.reserve(space.solids);
  for (const Index cell : picture.cells()) {
    const std::vector<Index>& own = coarse.group_sets[space.region_of(cell)];
    groups.push_back(own.empty() ? 0 : coarse.groups[own[0]].number);
  }
  outcome.fields.on_cells.push_back({"group", std::move(groups)});
  outcome.mesh = picture.mesh();
}

void add_system(const Matrix<double>& matrix, Vector<double> b, const Vector<double>& fixed_values,
                const Stage& stage) {
  Outcome& outcome = stage.outcome;
  make_operator(matrix)->multiply(fixed_values, b, {.rhs = {1, &b}});
  outcome.matrix = download(matrix);
  drop_zeros(outcome.matrix);
  Vector<double> whole(matrix.rows()->with_one_part(stage.cpu, outcome.matrix.rows));
  redistribute(b, whole);
  outcome.rhs = {outcome.matrix.rows, 1, whole.to_host()};
}

}  // namespace yoke
