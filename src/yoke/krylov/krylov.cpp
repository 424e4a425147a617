#include "yoke/krylov/krylov.hpp"

#include "yoke/krylov/bicgstab.hpp"
#include "yoke/krylov/cg.hpp"
#include "yoke/krylov/cr.hpp"
#include "yoke/krylov/gcr.hpp"
#include "yoke/krylov/gmres.hpp"
#include "yoke/krylov/minres.hpp"
#include "yoke/krylov/richardson.hpp"

namespace yoke {

template <class T>
void Krylov<T>::apply(const Vector<T>& b, Vector<T>& x) {
  combine(scratch(residual_, b.layout()), {b});
  Limits limits = limits_;
  limits.is_inner = limits.absolute > 0 || limits.reduction > 0;
  Monitor monitor(this->rows(), limits, start(residual_, x), {});
  if (!limits.is_inner || !has_each_iterate()) return iterate(residual_, x, monitor);

  const auto copy_if = [&](int MonitorState::*flag, const Vector<T>& from, Vector<T>& to) {
    for_each_row(*x.layout(), [&](int p) {
      return CopyIf<T>{&(monitor.on_device(p)->*flag), from[p], to[p]};
    });
  };
  monitor.after_each_record([&] { copy_if(&MonitorState::is_at_best, x, work(best_)); });
  iterate(residual_, x, monitor);
  copy_if(&MonitorState::prefers_best, work(best_), x);
}

template void Krylov<float>::apply(const Vector<float>&, Vector<float>&);
template void Krylov<double>::apply(const Vector<double>&, Vector<double>&);

template <class T>
std::unique_ptr<Krylov<T>> make_krylov(Method method, typename Krylov<T>::Setup setup) {
  switch (method) {
    case Method::cg:
      return std::make_unique<Cg<T>>(std::move(setup));
    case Method::cr:
      return std::make_unique<Cr<T>>(std::move(setup));
    case Method::minres:
      return std::make_unique<Minres<T>>(std::move(setup));
    case Method::gcr:
      return std::make_unique<Gcr<T>>(std::move(setup));
    case Method::gmres:
      return std::make_unique<Gmres<T>>(std::move(setup));
    case Method::bicgstab:
      return std::make_unique<Bicgstab<T>>(std::move(setup));
    default:
      return std::make_unique<Richardson<T>>(std::move(setup));
  }
}

template std::unique_ptr<Krylov<float>> make_krylov<float>(Method, Krylov<float>::Setup);
template std::unique_ptr<Krylov<double>> make_krylov<double>(Method, Krylov<double>::Setup);

}  // namespace yoke
