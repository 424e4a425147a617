#include "yoke/fem/picture.hpp"

#include <algorithm>
#include <numeric>

#include "yoke/device/algorithms.hpp"
#include "yoke/parts/redistribution.hpp"

namespace yoke {
namespace {

/// Calls visit(item) for each of some costly items.
template <class Visit>
void on_threads(Device& cpu, Index items, const Visit& visit) {
  const auto work = [&](Index begin, Index end, double* /*totals*/) {
    for (Index item = begin; item < end; ++item) visit(item);
  };
  as_host(cpu).run_items(items, cell_weight, work, {});
}

/// The cells whose first node is among the rows, and all others that share a node with those.
std::vector<FineCell> cells_around_piece(const Numbering& nodes, LocalNumbering rows, Device& cpu) {
  const NumberingView view = nodes.on(cpu);
  std::vector<GlobalIndex> reached;
  for (const FineCell cell : cells_touching(nodes, cpu, rows).to_host()) {
    if (rows.local(view.unknown(cell, 0)) < 0) continue;
    for (int node = 0; node < view.basis(cell).size; ++node)
      reached.push_back(view.unknown(cell, node));
  }
  reached =
      distinct_rows(cpu, reached, {rows.first, rows.first + rows.own}, nodes.unknowns()).to_host();
  rows.ghost_count = static_cast<Index>(reached.size());
  rows.ghosts = reached.data();
  return cells_touching(nodes, cpu, rows).to_host();
}

/// Keeps the values of these items, which ascend.
void keep_items(std::vector<MeshField>& fields, const std::vector<Index>& items) {
  for (MeshField& field : fields) {
    const std::size_t width = field.components;
    const auto keep = [&](auto& values) {
      for (std::size_t k = 0; k < items.size() * width; ++k)
        values[k] = values[items[k / width] * width + k % width];
      values.resize(items.size() * width);
    };
    std::visit(keep, field.values);
  }
}

}  // namespace

Picture::Picture(const Space& space, const Vector<double>& field, Device& cpu, PictureExtent extent)
    : cpu_(cpu), rows_(space.rows()) {
  const Numbering& numbering = space.numbering();
  const Ranks& ranks = rows_->ranks();
  const bool is_piece = extent == PictureExtent::pieces && ranks.size() > 1;
  if (!is_continuous(numbering.kind()) && (is_piece || ranks.is_first()))
    corners_.emplace(numbering.domain(), ElementKind::linear, numbering.refinements());
  if (is_piece) {
    const Numbering& nodes = corners_ ? *corners_ : numbering;
    const auto start = [&](GlobalIndex rank) { return nodes.unknowns() * rank / ranks.size(); };
    const GlobalIndex first = start(ranks.rank());
    own_nodes_ =
        LocalNumbering{first, static_cast<Index>(start(ranks.rank() + 1) - first), 0, nullptr};
    const std::vector<FineCell> cells = cells_around_piece(nodes, *own_nodes_, cpu);
    if (corners_) corner_space_.emplace(*corners_, cpu, cells, numbers_);
    space_.emplace(numbering, cpu, cells, numbers_);
  } else if (ranks.is_first()) {
    space_.emplace(whole_space(numbering, cpu));
    if (corners_) corner_space_.emplace(whole_space(*corners_, cpu));
  }
  field_ = bring(field);
}

std::vector<double> Picture::bring(const Vector<double>& field) const {
  if (!own_nodes_) return gathered(field, cpu_).to_host();
  const auto width = static_cast<int>(field.layout()->total() / rows_->total());
  const LayoutPtr on_cpu = rows_->with_one_part(cpu_, static_cast<Index>(rows_->rank_rows()));
  Vector<double> values(on_cpu->widened(width));
  redistribute(field, values);
  const Exchange exchange(on_cpu, Exchange::Wanted{numbers_});
  exchange.update(values);
  const LocalNumbering numbering = exchange.numbering(0);
  std::vector<double> picked;
  picked.reserve(numbers_.size() * width);
  for (const GlobalIndex row : numbers_) {
    const double* const first = values[0] + GlobalIndex{numbering.local(row)} * width;
    picked.insert(picked.end(), first, first + width);
  }
  return picked;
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
  return sides_.empty() ? nodes().rows()->rows(0) : second_points_.back();
}

int Picture::count_sides(Index row) const {
  return sides_.empty() ? 1 : 1 + second_points_[row + 1] - second_points_[row];
}

std::vector<double> Picture::to_points(std::span<const double> values, int components,
                                       int most_sides) const {
  std::vector<double> spread(GlobalIndex{points()} * components);
  for (Index row = 0; row < nodes().rows()->rows(0); ++row) {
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

void Picture::trim(Mesh& mesh, MeshFields& fields) const {
  if (!own_nodes_) return;
  const SpaceView view = nodes()[0];
  const std::vector<Index> all = cells();
  std::vector<Index> kept_cells;
  std::vector<Index> new_points(mesh.positions.size(), -1);
  Index cell = 0;
  for (CellBlock& block : mesh.blocks) {
    CellBlock own{block.type, {}, {}, {}};
    for (Index k = 0; k < block.cells(); ++k, ++cell) {
      if (own_nodes_->local(view.numbering.unknown(view.cells[all[cell]], 0)) < 0) continue;
      kept_cells.push_back(cell);
      own.tags.push_back(block.tags[k]);
      for (const Index point : block.nodes_of(k)) own.nodes.push_back(point), new_points[point] = 0;
    }
    block = std::move(own);
  }
  std::vector<Index> kept_points;
  for (Index point = 0; point < std::ssize(new_points); ++point) {
    if (new_points[point] < 0) continue;
    new_points[point] = static_cast<Index>(kept_points.size());
    mesh.positions[kept_points.size()] = mesh.positions[point];
    kept_points.push_back(point);
  }
  mesh.positions.resize(kept_points.size());
  for (CellBlock& block : mesh.blocks) {
    for (Index& point : block.nodes) point = new_points[point];
  }
  keep_items(fields.on_cells, kept_cells);
  keep_items(fields.on_nodes, kept_points);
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
