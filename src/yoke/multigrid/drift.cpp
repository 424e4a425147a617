#include "yoke/multigrid/drift.hpp"

namespace yoke {

template <class T>
Drift measure_drift(Hierarchy<T>& levels, std::size_t depth) {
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

template Drift measure_drift(Hierarchy<float>&, std::size_t);
template Drift measure_drift(Hierarchy<double>&, std::size_t);

}  // namespace yoke
