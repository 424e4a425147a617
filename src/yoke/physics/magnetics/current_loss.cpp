#include "yoke/physics/magnetics/current_loss.hpp"

#include <algorithm>
#include <functional>

#include "yoke/fem/sampling.hpp"
#include "yoke/fem/transfer.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/parts/vector_algebra.hpp"
#include "yoke/physics/magnetics/current_kernels.hpp"
#include "yoke/sparse/algebra/transpose.hpp"
#include "yoke/sparse/operator.hpp"

namespace yoke {
namespace {

// Of the greatest current along an edge, what may vanish at a node within the conductor.
constexpr double most_sink = 0.2;
// Of the greatest current within two cells, by how much the sinks at an edge's ends may differ.
constexpr double most_local_sink = 2 * most_sink;
// Of the greatest current of all. The quadrature's error hides the sinks of a weaker one.
constexpr double weakest_current = 0.01;
// Of a load's norm. Unless it is all in one place, a smaller loss is not worth a look.
constexpr double negligible_loss = 2e-3;
// Of a piece's current, what may be lost. Facets and steps cut across the current that runs in the
// cells at the conductor's surface, so more of that may.
constexpr double most_loss = 0.05;
constexpr double most_loss_at_surface = 0.4;

/// For each of this rank's edges, its length times the size of the load on it.
std::vector<double> amounts_of(const Vector<double>& load, const std::vector<double>& lengths) {
  std::vector<double> amounts = load.to_host();
  for (std::size_t k = 0; k < amounts.size(); ++k) amounts[k] = std::fabs(amounts[k]) * lengths[k];
  return amounts;
}

std::vector<double> edge_lengths(const Space& space) {
  std::vector<double> lengths(space.rows()->rank_rows());
  for (const Vector<double>& axis : edge_vectors(space)) {
    const std::vector<double> steps = axis.to_host();
    for (std::size_t k = 0; k < steps.size(); ++k) lengths[k] += steps[k] * steps[k];
  }
  for (double& value : lengths) value = std::sqrt(value);
  return lengths;
}

/// Measures what a load loses: first the greatest sink, and then the amount in each separate piece
/// of the conductor. A cut shows in the first, and a slow leak in the others.
class LossGauge {
 public:
  LossGauge(const Space& space, const Conductor& conductor)
      : space_(space),
        lengths_(edge_lengths(space)),
        pieces_(pieces_of(space.numbering().domain(), conductor, Joint::corner)),
        on_surface_(conductor.entities.size()) {
    const Domain& domain = space.numbering().domain();
    for (const Patch& solid : domain.patches()) {
      if (conductor.has_region[solid.region] != 0) continue;
      for (const Index entity : domain.entities_of(solid)) on_surface_[entity] = true;
    }
    const Numbering inner(
        domain, ElementKind::linear, space.numbering().refinements(), [&](Index e) {
          return conductor.entities[e] && !on_surface_[e] && domain.fixed_by(e) < 0;
        });
    if (inner.unknowns() == 0) return;
    const Matrix<double> gradient = discrete_gradient(space, inner);
    gradient_ = make_operator(gradient);
    divergence_ = make_operator(transpose(gradient));
  }

  /// For each edge, the difference of the sinks at its ends, as a share of the currents near it.
  /// This finds the cut in a weak wire, which is small beside the current of a strong one.
  [[nodiscard]] Vector<double> local_sinks(const Vector<double>& given) const {
    Vector<double> shares(space_.rows());
    fill(shares, 0);
    if (!divergence_) return shares;
    Vector<double> sinks(divergence_->rows());
    divergence_->apply(given, sinks);
    gradient_->apply(sinks, shares);
    // One layer of cells would hold only the fringe of a wire, where any error is a large share.
    const Vector<double> near = greatest_around(greatest_around(given));
    const double least = weakest_current * largest_size(given);
    for_each_row(*space_.rows(), [&](int p) { return DivideByScale{near[p], least, shares[p]}; });
    return shares;
  }

  [[nodiscard]] std::vector<double> losses(const SplitLoad& load) const {
    std::vector<double> losses = by_piece(load.lost, false);
    double sink = 0;
    if (divergence_) {
      Vector<double> sinks(divergence_->rows());
      divergence_->apply(load.given, sinks);
      sink = largest_size(sinks);
    }
    losses.insert(losses.begin(), sink);
    return losses;
  }

  [[nodiscard]] std::vector<double> limits(const Vector<double>& given) const {
    const std::vector<double> whole = by_piece(given, false);
    const std::vector<double> at_surface = by_piece(given, true);
    // Refining leaves the facets as they are.
    const double side = std::ldexp(1, space_.numbering().refinements());
    const double rounding = 1e-6 * std::ranges::max(whole);
    std::vector<double> limits{most_sink * largest_size(given)};
    for (std::size_t k = 0; k < whole.size(); ++k) {
      limits.push_back(rounding + most_loss * whole[k] +
                       most_loss_at_surface * std::min(whole[k], side * at_surface[k]));
    }
    return limits;
  }

 private:
  [[nodiscard]] Vector<double> greatest_around(const Vector<double>& values) const {
    space_.exchange()->update(values);
    Vector<double> greatest(space_.rows());
    for_each_row(*space_.rows(), [&](int p) {
      return GreatestAround{space_[p], values[p], greatest[p]};
    });
    return greatest;
  }

  [[nodiscard]] std::vector<double> by_piece(const Vector<double>& load, bool only_surface) const {
    const Numbering& numbering = space_.numbering();
    const std::vector<double> amounts = amounts_of(load, lengths_);
    const GlobalIndex first = space_.rows()->first(0);
    std::vector<double> sums(pieces_.solids.size());
    for (Index e = 0; e < std::ssize(on_surface_); ++e) {
      if (pieces_.of_entity[e] < 0 || (only_surface && !on_surface_[e])) continue;
      const GlobalIndex end =
          std::min<GlobalIndex>(numbering.start(e + 1) - first, std::ssize(amounts));
      for (GlobalIndex k = std::max<GlobalIndex>(numbering.start(e) - first, 0); k < end; ++k)
        sums[pieces_.of_entity[e]] += amounts[k];
    }
    space_.rows()->ranks().reduce(sums, static_cast<int>(sums.size()));
    return sums;
  }

  const Space& space_;
  std::vector<double> lengths_;
  Pieces pieces_;
  EntityMarks on_surface_;
  // From and to the nodes within the conductor, if there are any.
  MatrixOperatorPtr<double> gradient_;
  MatrixOperatorPtr<double> divergence_;
};

[[noreturn]] void refuse_loss(const Space& space, const Conductor& conductor,
                              const Vector<double>& lost) {
  const auto [least, greatest] = extrema_of(space, lost);
  io::refuse(
      "{}: the current starts or ends near {}, where none can, so part of it would be lost. A "
      "current must close on itself or end on faces with a tangential potential, and be the same "
      "through each section on its way",
      conductor.where, in_words(-least.value > greatest.value ? least.place : greatest.place));
}

}  // namespace

void check_continuity(const Space& space, const Conductor& conductor, const SplitLoad& load) {
  // A sink spreads over the twenty or so edges of its node.
  const double least_trace = most_local_sink * weakest_current / 20;
  if (norm(load.lost) <= negligible_loss * norm(load.given) &&
      largest_size(load.lost) <= least_trace * largest_size(load.given))
    return;
  const LossGauge gauge(space, conductor);
  if (!std::ranges::equal(gauge.losses(load), gauge.limits(load.given), std::less_equal()))
    refuse_loss(space, conductor, load.lost);
  const Vector<double> sinks = gauge.local_sinks(load.given);
  if (largest_size(sinks) > most_local_sink) refuse_loss(space, conductor, sinks);
}

std::vector<Vector<double>> free_uniform_potentials(const Space& space) {
  const Domain& domain = space.numbering().domain();
  // An orthonormal basis, first of the fixed edges' directions, and then of the rest of space.
  std::vector<Position> basis;
  const auto extend = [&](Position direction, double least_sine) {
    const double size = length(direction);
    for (const Position& axis : basis) direction = direction - times(inner(direction, axis), axis);
    if (length(direction) > least_sine * size)
      basis.push_back(times(1 / length(direction), direction));
  };
  for (Index e = 0; e < domain.entities() && basis.size() < 3; ++e) {
    if (domain.fixed_by(e) < 0 || domain.dimension_of_entity(e) != 1) continue;
    const Patch& solid = domain.patches()[domain.entity(e).cell];
    const ShapeLattice& lattice = lattice_of(solid.shape);
    for (const int end : lattice.ends_of(domain.entity(e).place - lattice.corners))
      extend(domain.map(solid).at(times(1.0, lattice.corner[end])) - domain.centre_of(e), 1e-6);
  }
  const std::size_t fixed = basis.size();
  if (fixed == 3) return {};
  for (const Position& axis : Axes<double>{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}) extend(axis, 0.5);

  const std::vector<Vector<double>> edges = edge_vectors(space);
  std::vector<Vector<double>> potentials;
  for (const Position& along : std::span(basis).subspan(fixed)) {
    combine(potentials.emplace_back(space.rows()),
            {along[0] * edges[0], along[1] * edges[1], along[2] * edges[2]});
  }
  return potentials;
}

double amount_of(const Space& space, const Vector<double>& load) {
  double sum = 0;
  for (const double amount : amounts_of(load, edge_lengths(space))) sum += amount;
  return space.rows()->ranks().sum(sum);
}

}  // namespace yoke
