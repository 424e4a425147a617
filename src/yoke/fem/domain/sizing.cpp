#include "yoke/fem/domain/sizing.hpp"

#include <algorithm>
#include <numeric>

#include "yoke/mesh/cell_order.hpp"

namespace yoke {
namespace {

/// Far from the boundary of a mesh of one shape.
struct Densities {
  double corners_per_cell;
  double linear_entries;  // Of a row.
  double quadratic_entries;
};
constexpr std::array<Densities, shape_count> densities{{{1, 1, 1},
                                                        {1, 3, 4},
                                                        {0.5, 7, 11.5},
                                                        {1, 9, 16},
                                                        {1.0 / 6, 15, 29},
                                                        {1, 27, 64},
                                                        {0.5, 21, 46},
                                                        {0.25, 19, 0}}};

constexpr double most_imbalance = 0.05;

}  // namespace

SystemSize Forecast::with_mesh() const {
  const double bytes = (sizeof(FineCell) + sizeof(Index)) * cells + 2 * sizeof(Index) * incidences;
  return size.share(1 + bytes / bytes_needed(size, true));
}

Forecast forecast_of(const Mesh& mesh, ElementKind kind, int refinements, int components) {
  const int dimension = dimension_of(mesh);
  const double side = std::ldexp(1, std::min(refinements, 100));
  Forecast forecast;
  for (const CellBlock& block : mesh.blocks) {
    if (block.type.dimension() != dimension) continue;
    const CellShape shape = block.type.shape;
    const Densities& density = densities[static_cast<int>(shape)];
    const int nodes = bases_of(kind, dimension)[static_cast<int>(shape)].size;
    const double each = std::pow(side, dimension);
    const double cells =
        block.cells() * (shape == CellShape::pyramid ? (4 * each - side) / 3 : each);
    const double corners = cells * density.corners_per_cell;
    // With the entries of one row.
    SystemSize size{corners, density.linear_entries};
    if (kind == ElementKind::quadratic)
      size = {corners * (1 << dimension), density.quadratic_entries};
    if (kind == ElementKind::nonconforming) size = {cells * nodes / 2, 2.0 * nodes - 1};
    if (kind == ElementKind::edge)
      size = shape == CellShape::tetrahedron ? SystemSize{7 * corners, 16.5}
                                             : SystemSize{3 * corners, 33};
    forecast.size.rows += components * size.rows;
    forecast.size.entries += components * components * size.rows * size.entries;
    forecast.cells += cells;
    forecast.incidences += cells * nodes;
  }
  return forecast;
}

RowProfile rows_of_rank(const Numbering& numbering, std::span<const double> weights, int rank,
                        double entries_per_row) {
  const Domain& domain = numbering.domain();
  const double unit = numbering.unknowns() / std::accumulate(weights.begin(), weights.end(), 0.0);
  double lightest = HUGE_VAL;
  for (const double weight : weights) lightest = weight > 0 ? std::min(lightest, weight) : lightest;
  const auto cut = [&](int before) {
    const double due = unit * std::accumulate(weights.begin(), weights.begin() + before, 0.0);
    const Index natural = numbering.start(domain.share_start(before));
    return std::fabs(natural - due) <= most_imbalance * unit * lightest
               ? natural
               : static_cast<Index>(std::lround(due));
  };
  const Index rows = cut(rank + 1) - cut(rank);
  const Index interface =
      numbering.start(domain.share_start(rank + 1)) - numbering.start(domain.interface_start(rank));
  const bool ends_with_it = cut(rank + 1) == numbering.start(domain.share_start(rank + 1));
  return {rows, [=](Index row) { return entries_per_row * row; }, 0,
          ends_with_it ? std::max(0, rows - interface) : rows};
}

}  // namespace yoke
