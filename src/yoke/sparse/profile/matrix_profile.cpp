#include "yoke/sparse/profile/matrix_profile.hpp"

#include <algorithm>

#include "yoke/sparse/profile/profile_kernels.hpp"

namespace yoke {

namespace {

constexpr int most_weakenings = 8;
// With fewer, some row of a large function would seem far smaller than it is.
constexpr int row_size_probes = 5;

/// Finds the floating bodies and the weakest coupling, for rows whose sums tell what holds them.
/// Returns whether the survey has shown both, as it has if each row is tied to one before it, or to
/// the ground.
bool examine_connections(const Survey::Result& survey, const RowGraph& graph, int block_size,
                         MatrixProfile& found) {
  // What holds a constraint is a matter of units.
  double threshold = survey[Survey::constraints] > 0 ? 0 : usual_coupling * found.weakest_coupling;
  if (1 / survey[Survey::inverse_weakest_anchor] > threshold) return threshold > 0;
  if (1 / survey[Survey::inverse_weakest_link] > threshold) {
    const double grounding = survey[Survey::strongest_grounding];
    if (grounding == 0) {
      found.bodies.count = 1;
      split_by_unknown(graph, block_size, found.bodies);
    } else if (grounding <= threshold) {
      found.weakest_coupling = grounding;
    }
    return threshold > 0;
  }
  FloatingBodies islands = find_floating_bodies(graph, threshold);
  if (threshold == 0) {
    found.bodies = std::exchange(islands, {});
  } else if (islands.count > 0) {
    found.bodies = find_floating_bodies(graph, 0, islands);
  }
  for (int k = 0; k < most_weakenings && islands.count > found.bodies.count; ++k) {
    found.weakest_coupling = threshold *= usual_coupling;
    islands = find_floating_bodies(graph, threshold, islands);
  }
  split_by_unknown(graph, block_size, found.bodies);
  return false;
}

/// Factors on rows and columns hide a contrast from their sizes and sums. But it still shows in
/// weak entries that cut the graph apart, whose share is the root of the contrast or less.
double hidden_contrast(const Survey::Result& survey, const Probe::Result& probe,
                       const RowGraph& graph, bool is_diffusion) {
  if (probe[Probe::unlinked] <= 1) return 1;
  // With rows scaled alone, their sums stay zero, and the entries that lead into an island are
  // strong and hide the cut.
  const bool may_hide_cut = !graph.symmetric && is_diffusion && survey[Survey::balance] > 0;
  const double one_way = may_hide_cut ? probe[Probe::inverse_least_share] : 1;
  FloatingBodies islands = find_floating_bodies(graph, usual_coupling);
  const Index apart = islands.count > 0 ? find_floating_bodies(graph, 0, islands).count : 0;
  if (islands.count == apart) return one_way;
  int decades = most_weakenings;  // The fewest that leave no islands, by bisection.
  for (int too_few = 0; too_few + 1 < decades;) {
    const int middle = (too_few + decades) / 2;
    FloatingBodies left =
        find_floating_bodies(graph, usual_coupling * std::pow(0.1, middle), islands);
    (left.count > apart ? too_few : decades) = middle;
    if (left.count > apart) islands = std::move(left);
  }
  return std::max(one_way, std::pow(0.1 / usual_coupling * std::pow(10, decades), 2));
}

/// The contrast sets the stiffest row against the weakest coupling, which in a random medium are
/// far apart and have nothing to do with each other. A row that stronger couplings tie to the
/// ground is held by those.
void find_holds(const RowGraph& graph, MatrixProfile& found) {
  const LayoutPtr& rows = graph.matrix.scalar_rows();
  found.holds = Vector<double>(rows);
  fill(found.holds, found.weakest_coupling);
  FloatingBodies islands;
  for (const double share : {1e-4, 1e-6, 1e-8, 1e-10}) {
    const double threshold = share * found.stiffest_row;
    if (threshold <= found.weakest_coupling) break;
    islands = find_floating_bodies(graph, threshold, islands);
    if (islands.count > 0 && islands.of_row.empty()) continue;
    found.held_contrast = total_over_rows(*rows, [&](int p) {
      return RaiseHolds{islands.of_row[p], found.row_scales[p], threshold, found.stiffest_row,
                        found.holds[p]};
    })[0];
    if (islands.count == 0) break;
  }
}

void probe_row_sizes(MatrixProfile& profile, MatrixOperator<double>& function) {
  const Layout& rows = *function.rows();
  Vector<double> probe(function.rows());
  Vector<double> product(function.rows());
  fill(profile.row_scales, 0);
  Totals<0, 2> extremes;
  for (int k = 1; k <= row_size_probes; ++k) {
    for_each_row(rows, [&](int p) {
      return FillWithProbe{probe[p], k * rows.total() + rows.first(p)};
    });
    function.apply(probe, product);
    extremes = total_over_rows(rows, [&](int p) {
      return FitRowScales{product[p], profile.row_scales[p]};
    });
  }
  if (extremes[0] == 0) return;
  profile.weakest_coupling = std::min(1 / extremes[1], extremes[0] / profile.contrast());
  profile.stiffest_row = extremes[0];
}

}  // namespace

bool MatrixProfile::looks_like_waves() const {
  // An imaginary mass term, as of eddy currents, turns the sums of half the real form's rows
  // against their diagonal, and makes the other half unlike diffusion. On edges, all rows are
  // unlike it.
  if (complex_symmetric) return share_shifted > (share_unlike_diffusion > 0.75 ? 0.25 : 0.6);
  // Uneven scales turn half the sums of diffusion so, and more only if they are far apart. The rows
  // of a shell may oppose their diagonal too, but are nothing like those of diffusion.
  return share_shifted > 0.75 && !may_mix_units && may_be_definite() && looks_like_diffusion();
}

MatrixProfile profile_matrix(const Matrix<double>& a, int block_size) {
  const Layout& rows = *a.scalar_rows();
  const ExchangePtr columns =
      a.block_rows() == 1 ? a.columns() : a.columns()->widened(a.block_rows());
  MatrixProfile found;
  found.row_scales = Vector<double>(a.scalar_rows());
  Vector<double> roots(a.scalar_rows());
  Vector<double> groundings(a.scalar_rows());
  const auto survey = total_over_scalar_rows(a, 8, [&]<class Rows>(int p, Rows part) {
    return SurveyRows<Rows>{part, columns->numbering(p), found.row_scales[p], roots[p],
                            groundings[p]};
  });
  found.positive_diagonals = static_cast<GlobalIndex>(survey[Survey::positive]);
  found.negative_diagonals = static_cast<GlobalIndex>(survey[Survey::negative]);
  found.zero_diagonals = rows.total() - found.positive_diagonals - found.negative_diagonals;
  if (found.zero_diagonals > 0) {
    found.empty_rows = static_cast<GlobalIndex>(
        total_over_rows(rows, [&](int p) { return CountEmptyRows{found.row_scales[p]}; })[0]);
  }
  found.share_unlike_diffusion = survey[Survey::unlike_diffusion] / rows.total();
  found.share_weakly_grounded = survey[Survey::weakly_grounded] / rows.total();
  found.share_shifted = survey[Survey::opposed] / rows.total();
  found.mean_shift = survey[Survey::shifts] / rows.total();
  found.is_dominant = survey[Survey::largest_coupled] == 0 && survey[Survey::constraints] == 0;
  found.annuls_constants = survey[Survey::strongest_grounding] == 0;
  found.largest_row = survey[Survey::largest];
  found.smallest_row = found.largest_row > 0 ? 1 / survey[Survey::inverse_smallest] : 0;

  columns->update(roots);
  const auto probe = total_over_scalar_rows(a, 4, [&]<class Rows>(int p, Rows part) {
    return ProbeSymmetry<Rows>{part, columns->numbering(p), roots[p]};
  });
  // Assembly and printing leave the two triangles a little apart.
  const double rounding = 1e-12 * std::sqrt(probe[Probe::squares]);
  const auto cancels = [&](double sum) {
    return std::fabs(sum) <= rounding && std::isfinite(rounding);
  };
  found.symmetric = cancels(probe[Probe::plain]);
  found.complex_symmetric = !found.symmetric && cancels(probe[Probe::conjugated]);
  // Fixed walls make some rows look so.
  found.may_mix_units =
      4 * std::max(survey[Survey::outweighed], probe[Probe::towering]) > rows.total();
  if (survey[Survey::largest_coupled] > 0) {
    found.stiffest_row = survey[Survey::largest_coupled];
    found.weakest_coupling = 1 / survey[Survey::inverse_smallest_coupled];
  }
  const double softest_row = found.weakest_coupling;
  RowGraph graph{a, *columns, groundings, found.symmetric};
  const bool is_shown = examine_connections(survey, graph, block_size, found);
  // An M-matrix with a weakly dominant diagonal is a grounded network, whatever its scaling.
  const bool is_network = found.symmetric && survey[Survey::unlike_diffusion] == 0;
  const bool sums_tell = (survey[Survey::balance] > 0 || is_network) &&
                         survey[Survey::opposed] == 0 && survey[Survey::constraints] == 0;
  if (sums_tell && is_network && found.bodies.count == 0 &&
      found.contrast() > most_harmless_contrast) {
    find_holds(graph, found);
  }
  if (!sums_tell || !(is_shown || found.symmetric)) {
    graph.root_scales = &roots;
    graph.anchor_row = static_cast<GlobalIndex>(probe[Probe::last_coupled]) - 1;
    const double hidden = hidden_contrast(survey, probe, graph, found.looks_like_diffusion());
    found.weakest_coupling = std::min(found.weakest_coupling, softest_row / hidden);
  }
  return found;
}

void restrict_to_function(MatrixProfile& profile, MatrixOperator<double>& function) {
  Vector<double> u(function.rows());
  Vector<double> au(function.rows());
  Vector<double> v(function.rows());
  Vector<double> av(function.rows());
  probe_row_sizes(profile, function);
  // Both are small in large rows, whose terms would otherwise hide the others.
  for_each_row(*function.rows(), [&](int p) {
    return FillWithScaledNoise{profile.row_scales[p], function.rows()->first(p), u[p], v[p]};
  });
  function.apply(u, au);
  function.apply(v, av);
  const double asymmetry = std::fabs(dot_to_host(v, au) - dot_to_host(u, av));
  profile.symmetric = profile.symmetric && asymmetry <= 1e-10 * norm(au, v);
  profile.complex_symmetric = false;
  profile.holds = {};
  profile.held_contrast = HUGE_VAL;

  fill(v, 1);
  function.apply(v, av);
  apply_diagonal(profile.row_scales, 1, av, au);
  profile.annuls_constants = largest_size(au) <= rounding_share;
  profile.bodies = {.count = profile.annuls_constants ? 1 : 0, .of_row = {}};
}

}  // namespace yoke
