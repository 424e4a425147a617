#include "yoke/fem/sampling.hpp"

#include <algorithm>
#include <numeric>

#include "yoke/fem/sampling_kernels.hpp"
#include "yoke/parts/redistribution.hpp"
#include "yoke/parts/vector_algebra.hpp"

namespace yoke {
namespace {

using CellPoint = Neighbourhood::CellPoint;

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
        for (int piece = 0; piece < lattice.pieces; ++piece) {
          cell.piece = piece;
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

Neighbourhood::Neighbourhood(const Space& space, std::span<const Location> locations, Device& cpu)
    : numbering_(space.numbering()), cpu_(cpu) {
  const NumberingView view = numbering_.on(cpu);
  for (const Location& location : locations) add_cells_at(view, location, cells_);
  for (const auto& [cell, point] : cells_) {
    for (int i = 0; i < view.basis(cell).size; ++i) nodes_.push_back(view.unknown(cell, i));
  }
}

std::vector<double> Neighbourhood::values_of(const Vector<double>& field) const {
  if (field.empty()) return {};
  const auto components = static_cast<int>(field.layout()->total() / numbering_.unknowns());
  std::vector<Index> rows;
  for (const Index node : nodes_) {
    for (int c = 0; c < components; ++c) rows.push_back(node * components + c);
  }
  return values_at(field, rows);
}

void Neighbourhood::for_each_cell(const Visit& visit) const {
  const NumberingView view = numbering_.on(cpu_);
  std::vector<Index> all_places(nodes_.size());
  std::iota(all_places.begin(), all_places.end(), 0);
  const Index* places = all_places.data();
  for (const CellPoint& own : cells_) {
    const Tabulation tables(numbering_, [&](CellShape) {
      return std::vector<WeightedPoint>{{own.point, 1}};
    });
    CellPoints points(view, tables.on(cpu_), own.cell);
    points.go_to(0);
    visit(own, points, places);
    places += view.basis(own.cell).size;
  }
}

std::vector<Sample> Neighbourhood::samples_of(const Vector<double>& field, int component) const {
  const NumberingView view = numbering();
  const std::vector<double> values = values_of(field);
  std::vector<Sample> samples;
  for_each_cell([&](const CellPoint& own, const CellPoints& points, const Index* places) {
    Sample& sample = samples.emplace_back();
    if (numbering_.kind() == ElementKind::edge) {
      sample.gradient = points.curl(values.data(), places, view.flips(own.cell));
    } else {
      sample = points.sample(values.data() + component, places, view.domain.components);
      // Straightened cells, and those of a warped pyramid, follow their map only at their nodes.
      sample.value += inner(sample.gradient, view.position(own.cell, own.point) - points.position);
    }
  });
  return samples;
}

Sample sample_at(const Space& space, const Vector<double>& field,
                 std::span<const Location> locations, Device& cpu, int component) {
  const std::vector<Sample> samples =
      Neighbourhood(space, locations, cpu).samples_of(field, component);
  Sample sum;
  for (const Sample& own : samples) sum = {sum.value + own.value, sum.gradient + own.gradient};
  return {sum.value / samples.size(), times(1.0 / samples.size(), sum.gradient)};
}

Vector<double> gathered(const Vector<double>& field, Device& cpu) {
  const Layout& layout = *field.layout();
  Vector<double> whole(layout.with_one_part(
      cpu, layout.ranks().is_first() ? static_cast<Index>(layout.total()) : 0));
  redistribute(field, whole);
  return whole;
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

Picture::Picture(const Space& space, const Vector<double>& field, Device& cpu)
    : cpu_(cpu), field_(gathered(field, cpu)) {
  const Numbering& numbering = space.numbering();
  if (!space.rows()->ranks().is_first()) return;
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

void Picture::split(const std::uint16_t* sides) {
  const SpaceView view = nodes()[0];
  sides_.assign(sides, sides + view.incidence_starts[view.rows]);
  second_points_.assign(1, view.rows);
  for (Index row = 0; row < view.rows; ++row) {
    Index further = 0;
    for (Index k = view.incidence_starts[row]; k < view.incidence_starts[row + 1]; ++k) {
      if (view.incident_cells[k] < view.solids) further = std::max<Index>(further, sides[k]);
    }
    second_points_.push_back(second_points_.back() + further);
  }
}

Index Picture::points() const {
  return sides_.empty() ? nodes().numbering().unknowns() : second_points_.back();
}

int Picture::count_sides(Index row) const {
  return sides_.empty() ? 1 : 1 + second_points_[row + 1] - second_points_[row];
}

std::vector<double> Picture::to_points(std::span<const double> values, int components,
                                       int most_sides) const {
  std::vector<double> spread(GlobalIndex{points()} * components);
  for (Index row = 0; row < nodes().numbering().unknowns(); ++row) {
    for (int side = 0; side < count_sides(row); ++side) {
      const GlobalIndex source = GlobalIndex{row} * most_sides + std::min(side, most_sides - 1);
      std::copy_n(&values[source * components], components,
                  &spread[GlobalIndex{point_of(row, side)} * components]);
    }
  }
  return spread;
}

Mesh Picture::mesh() const {
  const SpaceView view = nodes()[0];
  const CellOrder order =
      nodes().numbering().kind() == ElementKind::quadratic ? CellOrder::second : CellOrder::first;
  Mesh mesh;
  mesh.positions.resize(points());
  on_threads(cpu_, view.rows, [&](Index row) {
    for (int side = 0; side < count_sides(row); ++side)
      mesh.positions[point_of(row, side)] = view.position(row);
  });
  const auto side_of = [&](Index row, Index cell) -> int {
    if (count_sides(row) == 1) return 0;
    return sides_[lower_bound(view.incident_cells, view.incidence_starts[row],
                              view.incidence_starts[row + 1], cell)];
  };
  for (FileTag tag = 0; const Index cell : cells()) {
    const CellType type{view.numbering.piece(view.cells[cell]).shape, order};
    if (mesh.blocks.empty() || mesh.blocks.back().type != type)
      mesh.blocks.push_back({type, {}, {}, {}});
    CellBlock& block = mesh.blocks.back();
    for (const Index row : std::span(view.unknowns_of(cell), view.unknowns_of(cell + 1)))
      block.nodes.push_back(point_of(row, side_of(row, cell)));
    block.tags.push_back(++tag);
  }
  return mesh;
}

std::array<std::vector<double>, 2> Picture::at_points() const {
  const Tabulation tabulation = Tabulation::at_nodes(space_->numbering(), nodes().numbering());
  const TabulationView tables = tabulation.on(cpu_);
  const SpaceView own = space();
  const SpaceView view = nodes()[0];
  std::vector<double> values(points());
  std::vector<double> gradients(3 * values.size());
  std::vector<int> counts(values.size());
  on_threads(cpu_, view.rows, [&](Index row) {
    double sum = 0;
    int cells = 0;
    for (Index k = view.incidence_starts[row]; k < view.incidence_starts[row + 1]; ++k, ++cells) {
      const Index cell = view.incident_cells[k];
      if (cell >= view.solids) break;
      CellPoints at(own.numbering, tables, own.cells[cell]);
      at.go_to(view.node_of(row, cell));
      const Sample sample = at.sample(field(), own.unknowns_of(cell));
      const GlobalIndex point = point_of(row, sides_.empty() ? 0 : sides_[k]);
      sum += sample.value;
      for (int d = 0; d < 3; ++d) gradients[3 * point + d] += sample.gradient[d];
      ++counts[point];
    }
    for (int side = 0; side < count_sides(row); ++side) {
      const GlobalIndex point = point_of(row, side);
      values[point] = corner_space_ ? sum / cells : field()[row];
      for (int d = 0; d < 3; ++d) gradients[3 * point + d] /= counts[point];
    }
  });
  return {std::move(values), std::move(gradients)};
}

}  // namespace yoke
