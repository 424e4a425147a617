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

}  // namespace yoke
