#include "yoke/methods/multigrid/modes.hpp"

#include "yoke/methods/multigrid/modes_kernels.hpp"
#include "yoke/parts/vector_algebra.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

Modes<double> constant_modes(const LayoutPtr& rows, int unknowns) {
  Modes<double> modes;
  for (int unknown = 0; unknown < unknowns; ++unknown) {
    Vector<double>& mode = modes.emplace_back(rows);
    for_each_row(*rows, [&](int p) { return FillConstantMode{unknowns, unknown, mode[p]}; });
  }
  return modes;
}

Modes<double> rigid_body_modes(const LayoutPtr& rows,
                               const std::vector<Vector<double>>& coordinates) {
  const LayoutPtr& nodes = coordinates[0].layout();
  const int axes = static_cast<int>(coordinates.size());
  const int unknowns = static_cast<int>(rows->total() / nodes->total());
  const int rotations = axes * (axes - 1) / 2;
  const bool has_angles = axes == 3 && unknowns == 6;
  Modes<double> modes = constant_modes(rows, unknowns);
  if (unknowns < axes) return modes;
  modes.resize(has_angles ? axes : smaller(unknowns, largest_block - rotations));

  // Far from the origin, a rotation would drown in a translation once it is rounded.
  Vector<double> ones(nodes);
  fill(ones, 1);
  std::vector<double> centre;
  centre.reserve(axes);
  for (const Vector<double>& along : coordinates) {
    centre.push_back(dot_to_host(along, ones) / static_cast<double>(nodes->total()));
  }
  for (int from = 0; from < rotations; ++from) {
    const int to = (from + 1) % axes;
    const int angle = has_angles ? 3 + (from + 2) % 3 : -1;
    Vector<double>& mode = modes.emplace_back(rows);
    for_each_row(*rows, [&](int p) {
      return FillRotation{
          unknowns,           from,         to,         angle,  coordinates[from][p],
          coordinates[to][p], centre[from], centre[to], mode[p]};
    });
  }
  return modes;
}

template <class T, class In>
Modes<T> normalised_modes(const Modes<In>& modes, const Vector<double>& map) {
  Modes<T> mapped;
  Vector<double> wide;
  for (const Vector<In>& mode : modes) {
    apply_diagonal(map, 1, mode, scratch(wide, mode.layout()));
    const double size = largest_size(wide);
    apply_diagonal(Vector<double>(), size > 0 ? 1 / size : 0, wide,
                   mapped.emplace_back(mode.layout()));
  }
  return mapped;
}

template Modes<float> normalised_modes(const Modes<float>&, const Vector<double>&);
template Modes<float> normalised_modes(const Modes<double>&, const Vector<double>&);
template Modes<double> normalised_modes(const Modes<double>&, const Vector<double>&);

}  // namespace yoke
