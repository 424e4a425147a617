#include "yoke/parts/vector_algebra.hpp"

namespace yoke {
namespace {

template <class T, int N>
void combine_terms(Vector<T>& out, const Term<T>* terms, const Dots& dots, const Vector<T>* other) {
  const Layout& layout = *out.layout();
  for (const int p : layout.launch_order()) {
    Combine<T, N> kernel{out[p]};
    for (int k = 0; k < N; ++k) {
      kernel.x[k] = (*terms[k].vector)[p];
      kernel.coefficients[k] = terms[k].coefficient.view(p);
    }
    if (dots.cross.empty()) {
      launch(layout.device(p), layout.rows(p), kernel);
    } else {
      reduce(layout.device(p), layout.rows(p),
             CombineWithDots<T, N>{kernel, other != nullptr ? (*other)[p] : nullptr},
             dots.cross[p]);
    }
  }
  if (!dots.cross.empty()) dots.finish();
}

template <class T>
Totals<1, 1> sizes(const Vector<T>& x, const Vector<T>& weights, double factor) {
  return total_over_rows(*x.layout(), [&](int p) { return Sizes<T>{x[p], weights[p], factor}; });
}

}  // namespace

template <class T>
void combine(Vector<T>& out, Terms<T> terms, const Dots& dots,
             const std::type_identity_t<Vector<T>>* other) {
  if (terms.size() == 1) return combine_terms<T, 1>(out, terms.begin(), dots, other);
  if (terms.size() == 2) return combine_terms<T, 2>(out, terms.begin(), dots, other);
  combine_terms<T, 3>(out, terms.begin(), dots, other);
}

template <class T>
void dot(const Vector<T>& x, const Vector<T>& other, const Dots& dots) {
  const Layout& layout = *x.layout();
  for (const int p : layout.launch_order()) {
    reduce(layout.device(p), layout.rows(p), InnerProducts<T>{x[p], other[p]}, dots.cross[p]);
  }
  dots.finish();
}

template <class T>
double dot_to_host(const Vector<T>& x, const Vector<T>& other) {
  return total_over_rows(*x.layout(), [&](int p) { return InnerProducts<T>{x[p], other[p]}; })[0];
}

template <class T>
double norm(const Vector<T>& x, const Vector<T>& weights) {
  const Totals<1, 1> plain = sizes(x, weights, 1);
  const double largest = plain[1];
  if (largest == 0 || (largest > 1e-100 && largest < 1e100)) return std::sqrt(plain[0]);
  const double factor = largest > 1 ? 0x1p-600 : 0x1p600;
  return std::sqrt(sizes(x, weights, factor)[0]) / factor;
}

template <class T>
double largest_size(const Vector<T>& x) {
  return sizes(x, {}, 1)[1];
}

#define YOKE_INSTANTIATE(T)                                                      \
  template void combine<T>(Vector<T>&, Terms<T>, const Dots&, const Vector<T>*); \
  template void dot(const Vector<T>&, const Vector<T>&, const Dots&);            \
  template double dot_to_host(const Vector<T>&, const Vector<T>&);               \
  template double norm(const Vector<T>&, const Vector<T>&);                      \
  template double largest_size(const Vector<T>&)
YOKE_INSTANTIATE(float);
YOKE_INSTANTIATE(double);

}  // namespace yoke
