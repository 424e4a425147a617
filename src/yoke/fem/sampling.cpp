#include "yoke/fem/sampling.hpp"

#include <algorithm>
#include <numeric>

#include "yoke/fem/sampling_kernels.hpp"
#include "yoke/parts/redistribution.hpp"
#include "yoke/parts/vector_algebra.hpp"

namespace yoke {
namespace {

struct CellPoint {
  FineCell cell;
  Position point;
};

/// A gradient has no limit at a pyramid's apex, so it is taken on the way there from the centre.
Position off_apex(CellShape shape, const Position& point) {
  constexpr double step = 1e-9;
  if (shape != CellShape::pyramid || point[2] < 1 - step) return point;
  return {step / 2, step / 2, 1 - step};
}

void add_cells_at(const NumberingView& numbering, const Location& location,
                  std::vector<CellPoint>& found) {
  const ShapeLattice& lattice = lattice_of(numbering.domain.patches[location.solid].shape);
  const Position point = times(1.0 * numbering.side, location.point);
  const double tolerance = (3 * location.excess + 1e-9) * numbering.side;
  const auto cube = [&](int axis, double shift) {
    return axis < lattice.dimension
               ? std::clamp(static_cast<int>(point[axis] + shift), 0, numbering.side - 1)
               : 0;
  };
  LatticeCell cell{};
  for (cell.cube[2] = cube(2, -tolerance); cell.cube[2] <= cube(2, tolerance); ++cell.cube[2]) {
    for (cell.cube[1] = cube(1, -tolerance); cell.cube[1] <= cube(1, tolerance); ++cell.cube[1]) {
      for (cell.cube[0] = cube(0, -tolerance); cell.cube[0] <= cube(0, tolerance); ++cell.cube[0]) {
        for (cell.piece = 0; cell.piece < lattice.pieces; ++cell.piece) {
          const CellShape shape = lattice.piece[cell.piece].shape;
          const Position inside = lattice.within(cell, point);
          if (has_cell(lattice, numbering.side, cell) &&
              lattice_of(shape).excess(inside) <= tolerance) {
            found.push_back({{location.solid, cell}, off_apex(shape, inside)});
          }
        }
      }
    }
  }
}

std::vector<double> values_at(const Vector<double>& field, const std::vector<Index>& rows) {
  const Layout& layout = *field.layout();
  std::vector<double> values(rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) {
    for (int p = 0; p < layout.parts(); ++p) {
      if (layout.owns(p, rows[k]))
        values[k] = read_value(layout.device(p), field[p] + (rows[k] - layout.first(p)));
    }
  }
  layout.ranks().reduce(values, static_cast<int>(values.size()));
  return values;
}

void add_cells(const SpaceView& nodes, bool is_quadratic, Picture& picture) {
  for (int s = 0; s < shape_count; ++s) {
    CellBlock block{
        {static_cast<CellShape>(s), is_quadratic ? CellOrder::second : CellOrder::first},
        {},
        {},
        {}};
    for (Index c = 0; c < nodes.solids; ++c) {
      if (nodes.numbering.piece(nodes.cells[c]).shape != block.type.shape) continue;
      block.nodes.insert(block.nodes.end(), nodes.unknowns_of(c), nodes.unknowns_of(c + 1));
      picture.solids.push_back(nodes.cells[c].patch);
      block.tags.push_back(std::ssize(picture.solids));
    }
    if (block.cells() > 0) picture.mesh.blocks.push_back(std::move(block));
  }
}

}  // namespace

Sample sample_at(const Space& space, const Vector<double>& field,
                 std::span<const Location> locations, Device& cpu) {
  const NumberingView numbering = space.numbering().on(cpu);
  std::vector<CellPoint> found;
  for (const Location& location : locations) add_cells_at(numbering, location, found);
  std::vector<Index> rows;
  for (const auto& [cell, point] : found) {
    for (int i = 0; i < numbering.basis(cell).size; ++i) rows.push_back(numbering.unknown(cell, i));
  }
  const std::vector<double> values = values_at(field, rows);
  std::iota(rows.begin(), rows.end(), 0);

  Sample sum;
  const Index* places = rows.data();
  for (const CellPoint& own : found) {
    const Tabulation tables(space.numbering(), [&](CellShape) {
      return std::vector<WeightedPoint>{{own.point, 1}};
    });
    CellPoints points(numbering, tables.on(cpu), own.cell);
    points.go_to(0);
    Sample sample = points.sample(values.data(), places);
    // The cells of a warped pyramid follow its map only at their nodes.
    sample.value +=
        inner(sample.gradient, numbering.position(own.cell, own.point) - points.position);
    sum = {sum.value + sample.value, sum.gradient + sample.gradient};
    places += numbering.basis(own.cell).size;
  }
  return {sum.value / found.size(), times(1.0 / found.size(), sum.gradient)};
}

std::array<Extremum, 2> extrema_of(const Space& space, const Vector<double>& field) {
  const Layout& layout = *space.rows();
  const double lift = largest_size(field);
  const auto heights = total_over_rows(layout, [&](int p) { return Heights{field[p], lift}; });
  const auto ends = total_over_rows(layout, [&](int p) {
    return FindHeights{{field[p], lift}, heights, layout.first(p)};
  });
  std::array<Extremum, 2> extrema{};
  for (int k = 0; k < 2; ++k) {
    const auto row = static_cast<Index>(ends[k] - 1);
    extrema[k].value = values_at(field, {row})[0];
    for (int p = 0; p < layout.parts(); ++p) {
      if (layout.owns(p, row))
        extrema[k].place = space.position(p, static_cast<Index>(row - layout.first(p)));
    }
    layout.ranks().reduce(extrema[k].place, 3);
  }
  return extrema;
}

Picture picture_of(const Space& space, const Vector<double>& field, Device& cpu) {
  const Numbering& numbering = space.numbering();
  const bool draws = space.rows()->ranks().is_first();
  Vector<double> whole(space.rows()->with_one_part(cpu, draws ? numbering.unknowns() : 0));
  redistribute(field, whole);
  if (!draws) return {};

  const auto on_cpu = [&](const Numbering& of) {
    return Space(of, std::make_shared<Layout>(std::vector{&cpu}, std::vector{of.unknowns()}));
  };
  const Space local = on_cpu(numbering);
  std::optional<Numbering> corners;
  std::optional<Space> corner_space;
  if (numbering.kind() == ElementKind::nonconforming) {
    corner_space.emplace(
        on_cpu(corners.emplace(numbering.domain(), ElementKind::linear, numbering.refinements())));
  }
  const Space& nodes = corner_space ? *corner_space : local;
  const Tabulation tables(numbering, [&](CellShape shape) {
    const Basis& basis = nodes.numbering().basis(shape);
    std::vector<WeightedPoint> points(basis.size);
    for (int i = 0; i < basis.size; ++i) points[i].at = off_apex(shape, basis.node_position(i));
    return points;
  });

  const std::size_t count = nodes.numbering().unknowns();
  Picture picture{{}, std::vector<double>(count), std::vector<double>(3 * count), {}};
  picture.mesh.positions.resize(count);
  launch(cpu, static_cast<Index>(count),
         SampleAtNodes{nodes[0], local[0], tables.on(cpu), whole[0], picture.mesh.positions.data(),
                       picture.values.data(), picture.gradients.data()});
  add_cells(nodes[0], numbering.kind() == ElementKind::quadratic, picture);
  return picture;
}

}  // namespace yoke
