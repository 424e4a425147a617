#include "yoke/staging/positions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "yoke/staging/positions_kernels.hpp"

namespace yoke {
namespace {

constexpr Index sampled_rows = 509;

template <class Start>
Couplings couplings_of(Device& device, Index rows, const Start* starts, const Index* column_of,
                       int block_size, ColumnPages global = {}) {
  constexpr int each = SampleColumns<Start>::each;
  const Index samples = std::min(rows, sampled_rows);
  if (samples == 0) return {};
  const Buffer<Index> sampled(device, std::size_t(samples) * each);
  launch(device, samples, SampleColumns<Start>{rows, samples, starts, column_of, sampled.data()});
  const std::vector<Index> columns = read_values(device, sampled.data(), sampled.size());
  Couplings couplings(samples);
  for (std::size_t k = 0; k < columns.size(); ++k) {
    std::vector<GlobalIndex>& group = couplings[k / each];
    if (columns[k] < 0) continue;
    const GlobalIndex unknown = global(columns[k]) * block_size;
    if (group.empty() || group.back() != unknown) group.push_back(unknown);
  }
  return couplings;
}

double coordinate(const HostArray& points, GlobalIndex point, int axis) {
  return points.values[GlobalIndex{axis} * points.rows + point];
}

/// The mean distance between coupled unknowns as a share of that between any two points. Each axis
/// is judged by itself, since a mesh may be only a cell or two thick along some.
struct Spread {
  double sum = 0;
  double least = HUGE_VAL;
};

/// Collective. `point_of` takes an unknown of this rank to its row of `points`.
template <class PointOf>
Spread spread_of(const HostArray& points, int axes, const Couplings& couplings, const Layout& rows,
                 const PointOf& point_of) {
  Spread spread;
  for (int axis = 0; axis < axes; ++axis) {
    const auto distance = [&](GlobalIndex from, GlobalIndex to) {
      return std::fabs(coordinate(points, from, axis) - coordinate(points, to, axis));
    };
    std::array<double, 2> totals{};
    auto& [coupled, at_random] = totals;
    std::uint64_t state = 0;
    const auto random_point = [&] {
      state = state * 6364136223846793005U + 1442695040888963407U;
      return static_cast<GlobalIndex>((state >> 33) % points.rows);
    };
    for (const std::vector<GlobalIndex>& group : couplings) {
      for (std::size_t k = 1; k < group.size(); ++k) {
        if (!rows.owns(0, group[0]) || !rows.owns(0, group[k])) continue;
        coupled += distance(point_of(group[0] - rows.first(0)), point_of(group[k] - rows.first(0)));
        const GlobalIndex from = random_point();
        at_random += distance(from, random_point());
      }
    }
    rows.ranks().reduce(totals, 2);
    if (at_random == 0) continue;
    spread.sum += coupled / at_random;
    spread.least = std::min(spread.least, coupled / at_random);
  }
  return spread;
}

template <class PointOf>
HostArray picked_points(const HostArray& points, Index count, const PointOf& point_of) {
  HostArray picked{count, points.columns};
  picked.values.reserve(std::size_t(count) * points.columns);
  for (int axis = 0; axis < points.columns; ++axis) {
    for (Index i = 0; i < count; ++i)
      picked.values.push_back(coordinate(points, point_of(i), axis));
  }
  return picked;
}

/// Collective: the most rows into whose groups all points fall with no group at two places.
GlobalIndex common_run(const HostArray& points, Ranks& ranks) {
  GlobalIndex run = points.rows;
  for (int axis = 0; axis < points.columns; ++axis) {
    for (Index i = 1; i < points.rows && run > 1; ++i) {
      if (coordinate(points, i, axis) != coordinate(points, i - 1, axis)) run = std::gcd(run, i);
    }
  }
  for (const double other : ranks.gather(static_cast<double>(run))) {
    run = std::gcd(run, static_cast<GlobalIndex>(other));
  }
  return run;
}

}  // namespace

Couplings sample_couplings(const HostMatrix& matrix) {
  return couplings_of(*make_cpu_device(1), matrix.rows, matrix.row_starts.data(),
                      matrix.column_of.data(), matrix.block_size, matrix.paging());
}

Couplings sample_couplings(const Matrix<double>& matrix) {
  const MatrixView<double> a = matrix[0];
  return couplings_of(matrix.device(0), a.rows, a.starts, a.column_of, a.block_rows);
}

void resolve_positions(Hints& hints, const Shape& shape, const Couplings& couplings,
                       const Layout& rows, std::vector<std::string>& warnings) {
  if (rows.rows(0) == 0) hints.coordinates = blank_array(0, shape.dimensions);
  HostArray& points = *hints.coordinates;
  const int width = shape.rows_per_position;
  const auto by_component = [&](GlobalIndex row) { return row % points.rows; };
  Spread spread = spread_of(points, shape.dimensions, couplings, rows,
                            [&](GlobalIndex row) { return row / width; });
  const Spread other =
      width > 1 ? spread_of(points, shape.dimensions, couplings, rows, by_component) : spread;
  const bool is_by_component = other.sum < 0.9 * spread.sum;
  if (is_by_component) spread = other;

  // On a mesh of a few cells, all points are near each other.
  const bool is_large = shape.rows > 50 * (shape.entries / shape.rows);
  if (is_large && std::isfinite(spread.least) && spread.least > 0.5) {
    warnings.emplace_back(
        "the coordinates were not used, since unknowns that the matrix couples lie as far apart as "
        "any two. Give one position for each unknown, in the order of the matrix's rows");
    hints.coordinates.reset();
  } else if (is_by_component) {
    points = picked_points(points, rows.rows(0), by_component);
    if (rows.ranks().any(std::exchange(hints.block_size, std::nullopt).has_value())) {
      warnings.push_back(fmt::format(
          "the block size {} was not used, since the coordinates show that the unknowns are stored "
          "one component after the other",
          width));
    }
  } else if (width == 1) {
    const GlobalIndex run = common_run(points, rows.ranks());
    const GlobalIndex node = shape.block_size > 0 ? shape.block_size : run;
    if (node == 1 || node > largest_block || run % node != 0) return;
    points = picked_points(points, static_cast<Index>(points.rows / node),
                           [&](Index i) { return i * node; });
  }
}

}  // namespace yoke
