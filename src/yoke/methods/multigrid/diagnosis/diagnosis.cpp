#include "yoke/methods/multigrid/diagnosis/diagnosis.hpp"

#include <algorithm>
#include <cmath>

#include "yoke/methods/multigrid/diagnosis/diagnosis_kernels.hpp"

namespace yoke {
namespace {

constexpr GlobalIndex sampled_nodes = 1024;
// A dense row has at least so many entries, and so many times the mean.
constexpr GlobalIndex least_dense_entries = 1000;
constexpr GlobalIndex least_dense_multiple = 50;
// Each costs the Krylov method an iteration or two.
constexpr double most_set_aside = 32;
// About the rounding of single precision.
constexpr double least_single_eigenvalue = 1e-7;
constexpr double least_slenderness = 80;

NodePositions positions_in(const Modes<double>* modes, int unknowns, int part) {
  const auto count = modes != nullptr ? modes->size() : 0;
  if (unknowns == 2 && count == 3) return {2, {(*modes)[2][part]}};
  if (unknowns == 3 && count == 6) return {3, {(*modes)[3][part], (*modes)[5][part]}};
  return {};
}

Symptom::Result examine(const Matrix<double>& a, int unknowns, const Modes<double>* modes,
                        Index longest_sparse_row) {
  const Layout& rows = *a.rows();
  const auto stride = static_cast<Index>(rows.total() / unknowns / sampled_nodes + 1);
  Symptom::Result found;
  for (int p = 0; p < a.parts(); ++p) {
    const ExamineStretch kernel{a[p], unknowns, stride, longest_sparse_row,
                                positions_in(modes, unknowns, p)};
    found.add(reduce_to_host(a.device(p), divide_up(rows.rows(p) / unknowns, stride), kernel, 32));
  }
  rows.ranks().reduce(found.value, Symptom::count);
  return found;
}

/// The least eigenvalue of the scaled matrix is about the share of the couplings along its weakest
/// axis, over the square of the cells across. Those off the strongest line may lie along two axes,
/// or on a plane mesh with more cells across, and so count for less.
bool is_lost_in_single(const Symptom::Result& found, GlobalIndex rows) {
  const double weakest =
      std::min(found[Symptom::couplings_off_line] / 5, found[Symptom::couplings_off_plane]);
  const double cells_across = std::cbrt(static_cast<double>(rows));
  return weakest <
         least_single_eigenvalue * cells_across * cells_across * found[Symptom::couplings];
}

/// The diagonal of a box with the body's moments, over twice its volume by its surface.
double slenderness_of(const Symptom::Result& found, int axes) {
  const double energy = found[Symptom::energy];
  if (energy == 0) return 0;
  double variance = found[Symptom::second_moment] / energy;
  for (int axis = 0; axis < axes; ++axis)
    variance -= std::pow(found[Symptom::first_moments + axis] / energy, 2);
  const double thickness = 2 * std::fabs(energy) / (axes * found[Symptom::forces]);
  return std::sqrt(12 * variance) / thickness;
}

}  // namespace

Diagnosis diagnose(const Matrix<double>& a, int unknowns, const Modes<double>* modes) {
  const GlobalIndex rows = std::max<GlobalIndex>(1, a.rows()->total());
  GlobalIndex longest = std::max(least_dense_entries, least_dense_multiple * a.entries() / rows);
  const auto examine_up_to = [&](GlobalIndex entries) {
    return examine(a, unknowns, modes, static_cast<Index>(std::min(entries, rows)));
  };
  Symptom::Result found = examine_up_to(longest);
  while (found[Symptom::dense_rows] > most_set_aside) found = examine_up_to(longest *= 4);

  Diagnosis diagnosis;
  if (found[Symptom::dense_rows] > 0) diagnosis.longest_sparse_row = static_cast<Index>(longest);
  const auto share_exceeds = [&](Symptom::Total total, double share) {
    return found[total] > share * found[Symptom::coupled_rows];
  };
  diagnosis.is_unevenly_scaled = share_exceeds(Symptom::opposed_rows, 0.25);
  diagnosis.has_outweighed_rows = share_exceeds(Symptom::outweighed_rows, 0.01);
  // A mass term gives the smoothest vectors enough energy.
  if (share_exceeds(Symptom::grounded_rows, 0.9)) return diagnosis;
  diagnosis.is_too_anisotropic = is_lost_in_single(found, rows);
  diagnosis.is_fourth_order = share_exceeds(Symptom::fourth_order_rows, 0.5);
  // Nodes with three angles are those of shells and beams, whose thickness the mesh does not show.
  const bool has_angles = unknowns == 6 && modes != nullptr && modes->size() == 6;
  diagnosis.is_slender = has_angles || slenderness_of(found, unknowns) > least_slenderness;
  return diagnosis;
}

}  // namespace yoke
