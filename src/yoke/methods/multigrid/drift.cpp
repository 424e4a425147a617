#include "yoke/methods/multigrid/drift.hpp"

namespace yoke {
namespace {

template <class T>
Drift drift_at(std::span<Level<T>> levels, std::size_t depth) {
  const auto vector_on = [&](std::size_t l) { return Vector<T>(levels[l].smoother->rows()); };
  Vector<T> x = vector_on(depth);
  Vector<T> stored = vector_on(depth);
  fill_with_noise(x);
  levels[depth].smoother->matrix().apply(x, stored);

  for (std::size_t l = depth; l-- > 0;) {
    Vector<T> fine = vector_on(l);
    levels[l].prolong(x, {}, fine);
    x = std::move(fine);
  }
  Vector<T> product = vector_on(0);
  levels[0].smoother->matrix().apply(x, product);
  for (std::size_t l = 0; l < depth; ++l) {
    Vector<T> coarse = vector_on(l + 1);
    levels[l].restrict_to(product, coarse);
    product = std::move(coarse);
  }

  const double cross = dot_to_host(product, stored);
  const double factor = cross / dot_to_host(stored, stored);
  return {factor, std::sqrt(std::fabs(1 - factor * cross / dot_to_host(product, product)))};
}

}  // namespace

template <class T>
Drift measure_drift(std::span<Level<T>> levels, double most_mismatch) {
  Drift drift = drift_at(levels, 1);
  if (levels.size() > 2 && drift.mismatch < most_mismatch) {
    // A mass term or a boundary condition may change the smoothest vectors alone.
    const Drift far = drift_at(levels, levels.size() - 1);
    const double offset =
        1 - std::min(drift.factor, far.factor) / std::max(drift.factor, far.factor);
    drift.mismatch = std::max(std::hypot(far.mismatch, offset), drift.mismatch);
  }
  drift.fits = drift.factor > 0 && drift.mismatch < most_mismatch;
  return drift;
}

template Drift measure_drift(std::span<Level<float>>, double);
template Drift measure_drift(std::span<Level<double>>, double);

}  // namespace yoke
