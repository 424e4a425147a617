#include "yoke/methods/multigrid/level_matrix.hpp"

#include <utility>

#include "yoke/parts/redistribution.hpp"
#include "yoke/sparse/algebra/scaling.hpp"
#include "yoke/sparse/distribution/transfer.hpp"

namespace yoke {

template <class T, class In, class Mode>
LevelMatrix<T> equilibrated_level(int depth, const Matrix<In>& a, bool symmetric,
                                  Equilibration& scales, const Modes<Mode>& modes,
                                  const Modes<Mode>& left_modes, const AmgOptions& options) {
  Vector<double> inverse = std::exchange(scales.inverse, {});
  LevelMatrix<T> level;
  level.depth = depth;
  level.symmetric = symmetric;
  level.is_scalar = modes.size() == 1 && a.block_rows() == 1;
  level.matrix = scale<T>(scales.left, a, scales.right);
  if (symmetric) {
    level.modes = normalised_modes<T>(modes, inverse);
    if (options.has_mesh_below(depth)) level.from_mesh = std::move(inverse);
  } else {
    // Only the rows are scaled, which leaves the right null vectors as they are.
    level.modes = normalised_modes<T>(modes);
    level.left_modes = normalised_modes<T>(left_modes, inverse);
  }
  return level;
}

template <class T>
bool agglomerate(LevelMatrix<T>& level, const LevelPlacer& placer) {
  Matrix<T>& a = level.matrix;
  const LayoutPtr nodes = placer.place(*a.rows(), a.block_rows());
  if (nodes == nullptr) return false;
  a = redistribute(a, nodes);
  const auto follow = [&]<class U>(Vector<U>& vector, int width) {
    if (vector.empty()) return;
    Vector<U> moved(nodes->widened(width));
    redistribute(vector, moved);
    vector = std::move(moved);
  };
  for (Vector<T>& mode : level.modes) follow(mode, a.block_rows());
  for (Vector<T>& mode : level.left_modes) follow(mode, a.block_rows());
  follow(level.from_mesh, a.block_values());
  follow(level.rescaling.rows, a.block_values());
  follow(level.rescaling.transposed, a.block_values());
  return true;
}

#define YOKE_INSTANTIATE_LEVEL(T, In, Mode)                                                \
  template LevelMatrix<T> equilibrated_level(int, const Matrix<In>&, bool, Equilibration&, \
                                             const Modes<Mode>&, const Modes<Mode>&,       \
                                             const AmgOptions&)
YOKE_INSTANTIATE_LEVEL(float, float, float);
YOKE_INSTANTIATE_LEVEL(float, float, double);
YOKE_INSTANTIATE_LEVEL(float, double, double);
YOKE_INSTANTIATE_LEVEL(double, double, double);
#undef YOKE_INSTANTIATE_LEVEL

template bool agglomerate(LevelMatrix<float>&, const LevelPlacer&);
template bool agglomerate(LevelMatrix<double>&, const LevelPlacer&);

}  // namespace yoke
