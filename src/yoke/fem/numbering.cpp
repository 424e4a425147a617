#include "yoke/fem/numbering.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "yoke/core/error.hpp"

namespace yoke {
namespace {

void check_range(double count) {
  if (count >= std::numeric_limits<Index>::max()) {
    throw ResourceError(
        "the refined mesh would exceed 2^31 unknowns or lattice points: refine less");
  }
}

}  // namespace

Numbering::Numbering(const Domain& domain, ElementKind kind, int refinements, const Choice& keeps)
    : domain_(domain), kind_(kind), refinements_(refinements) {
  const Bases& bases = bases_of(kind, domain.dimension());
  bases_.assign(bases.begin(), bases.end());
  std::array<bool, shape_count> occurs{};
  for (Index e = 0; e < domain.entities(); ++e)
    occurs[static_cast<int>(domain.entity(e).shape)] = true;
  int spacing = Basis::node_side;
  for (int s = 0; s < shape_count; ++s) {
    for (int i = 0; occurs[s] && i < bases[s].size; ++i) {
      for (const int coordinate : bases[s].node[i]) spacing = std::gcd(spacing, coordinate);
    }
  }
  density_ = Basis::node_side / spacing;
  check_range(std::pow(std::ldexp(density_, refinements) + 1, std::max(2, domain.dimension())));

  std::array<Index, shape_count> inside{};
  for (int s = 0; s < shape_count; ++s) {
    if (occurs[s]) {
      inside[s] = tabulate(static_cast<CellShape>(s));
    } else {
      ranks_.add({});
      cells_.add({});
    }
  }
  starts_.push_back(0);
  for (Index e = 0; e < domain.entities(); ++e) {
    const bool is_left_out = keeps && !keeps(e);
    const Index count = is_left_out ? 0 : inside[static_cast<int>(domain.entity(e).shape)];
    check_range(1.0 * starts_.back() + count);
    starts_.push_back(starts_.back() + count);
  }
}

Index Numbering::tabulate(CellShape shape) {
  const ShapeLattice& lattice = lattice_of(shape);
  const int steps = density_ << refinements_;
  const auto points = [&](int axis) { return axis < lattice.dimension ? steps + 1 : 1; };
  const auto index = [&](const LatticePoint& at) {
    return (at[2] * points(1) + at[1]) * points(0) + at[0];
  };
  const std::vector<LatticeCell> cells = refined_cells(shape, 1 << refinements_);

  // A continuous element has a node at each point.
  std::vector<Index> ranks(points(0) * points(1) * points(2), is_continuous(kind_) ? 1 : 0);
  for (std::size_t c = 0; !is_continuous(kind_) && c < cells.size(); ++c) {
    const Piece& piece = lattice.piece[cells[c].piece];
    for (int i = 0; i < basis(piece.shape).size; ++i) {
      ranks[index(
          NumberingView::lattice_point(piece, cells[c], basis(piece.shape).node[i], density_))] = 1;
    }
  }
  // Along each line, nodes of one kind come together, since their rows are alike.
  Index count = 0;
  for (int line = 0; line < points(1) * points(2); ++line) {
    for (int first = 0; first < density_; ++first) {
      for (LatticePoint at{first, line % points(1), line / points(1)}; at[0] < points(0);
           at[0] += density_) {
        Index& rank = ranks[index(at)];
        rank = rank != 0 && lattice.excess(at, steps) < 0 ? count++ : -1;
      }
    }
  }
  ranks_.add(ranks);
  cells_.add(cells);
  return count;
}

Index Numbering::counterpart(Index number, const Numbering& other) const {
  if (number == unknowns()) return other.unknowns();
  if (number == 0) return 0;
  const auto e = static_cast<Index>(std::upper_bound(starts_.begin(), starts_.end(), number) -
                                    starts_.begin() - 1);
  return other.start(e) +
         static_cast<Index>(GlobalIndex{number - start(e)} * (other.start(e + 1) - other.start(e)) /
                            (start(e + 1) - start(e)));
}

NumberingView Numbering::on(Device& device) const {
  const DomainView domain = domain_.on(device);
  const Basis* bases = bases_.on(device);
  return {domain,
          bases,
          has_straight_cells() ? bases : domain.map_bases,
          1 << refinements_,
          density_,
          domain_.entities(),
          starts_.on(device),
          ranks_.on(device)};
}

}  // namespace yoke
