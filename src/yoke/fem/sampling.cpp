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

/// Calls visit(item) for each of some costly items.
template <class Visit>
void on_threads(Device& cpu, Index items, const Visit& visit) {
  const auto work = [&](Index begin, Index end, double* /*totals*/) {
    for (Index item = begin; item < end; ++item) visit(item);
  };
  as_host(cpu).run_items(items, cell_weight, work, {});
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
    Sample sample;
    if (space.numbering().kind() == ElementKind::edge) {
      sample.gradient = points.curl(values.data(), places, numbering.flips(own.cell));
    } else {
      sample = points.sample(values.data(), places);
      // The cells of a warped pyramid follow its map only at their nodes.
      sample.value +=
          inner(sample.gradient, numbering.position(own.cell, own.point) - points.position);
    }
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

Picture::Picture(const Space& space, const Vector<double>& field, Device& cpu) : cpu_(cpu) {
  const Numbering& numbering = space.numbering();
  const bool draws = space.rows()->ranks().is_first();
  field_ = Vector<double>(space.rows()->with_one_part(cpu, draws ? numbering.unknowns() : 0));
  redistribute(field, field_);
  if (!draws) return;
  space_.emplace(whole_space(numbering, cpu));
  if (is_continuous(numbering.kind())) return;
  corners_.emplace(numbering.domain(), ElementKind::linear, numbering.refinements());
  corner_space_.emplace(whole_space(*corners_, cpu));
}

std::vector<Index> Picture::cells() const {
  const SpaceView view = space();
  std::vector<Index> cells(view.solids);
  std::iota(cells.begin(), cells.end(), 0);
  const auto shape = [&](Index cell) { return view.numbering.piece(view.cells[cell]).shape; };
  if (!std::ranges::is_sorted(cells, {}, shape)) std::ranges::stable_sort(cells, {}, shape);
  return cells;
}

Mesh Picture::mesh() const {
  const SpaceView view = nodes()[0];
  const CellOrder order =
      nodes().numbering().kind() == ElementKind::quadratic ? CellOrder::second : CellOrder::first;
  Mesh mesh;
  mesh.positions.resize(view.rows);
  on_threads(cpu_, view.rows, [&](Index row) { mesh.positions[row] = view.position(row); });
  for (FileTag tag = 0; const Index cell : cells()) {
    const CellType type{view.numbering.piece(view.cells[cell]).shape, order};
    if (mesh.blocks.empty() || mesh.blocks.back().type != type)
      mesh.blocks.push_back({type, {}, {}, {}});
    CellBlock& block = mesh.blocks.back();
    block.nodes.insert(block.nodes.end(), view.unknowns_of(cell), view.unknowns_of(cell + 1));
    block.tags.push_back(++tag);
  }
  return mesh;
}

std::array<std::vector<double>, 2> Picture::at_nodes() const {
  const Tabulation tabulation(space_->numbering(), [&](CellShape shape) {
    const Basis& basis = nodes().numbering().basis(shape);
    std::vector<WeightedPoint> points(basis.size);
    for (int i = 0; i < basis.size; ++i) points[i].at = off_apex(shape, basis.node_position(i));
    return points;
  });
  const TabulationView tables = tabulation.on(cpu_);
  const SpaceView own = space();
  const SpaceView view = nodes()[0];
  std::vector<double> values(view.rows);
  std::vector<double> gradients(3 * values.size());
  on_threads(cpu_, view.rows, [&](Index row) {
    Sample sum;
    int count = 0;
    for (Index k = view.incidence_starts[row]; k < view.incidence_starts[row + 1]; ++k, ++count) {
      const Index cell = view.incident_cells[k];
      if (cell >= view.solids) break;
      CellPoints points(own.numbering, tables, own.cells[cell]);
      points.go_to(view.node_of(row, cell));
      const Sample sample = points.sample(field(), own.unknowns_of(cell));
      sum = {sum.value + sample.value, sum.gradient + sample.gradient};
    }
    values[row] = corner_space_ ? sum.value / count : field()[row];
    for (int d = 0; d < 3; ++d) gradients[3 * GlobalIndex{row} + d] = sum.gradient[d] / count;
  });
  return {std::move(values), std::move(gradients)};
}

}  // namespace yoke
