#include "yoke/methods/krylov/krylov.hpp"

#include "yoke/methods/krylov/krylov_kernels.hpp"

namespace yoke {

template <class T>
MonitorState Krylov<T>::solve(Vector<T>& r, Vector<T>& x, Limits limits, OnIteration listener) {
  if (run_unwatched(r, x, limits)) {
    MonitorState state{};
    state.iterations = limits.max_iterations;
    state.reason = Reason::max_iterations;
    return state;
  }
  // Around inner solves, one iteration too many can undo all before it.
  const auto* inner = dynamic_cast<const Krylov*>(preconditioner_.get());
  limits.is_guarded = limits.has_tolerance() && inner != nullptr && inner->limits_.has_tolerance();
  Monitor monitor(this->rows(), limits, start(r, x), std::move(listener), review_);
  limits.is_guarded ? iterate_and_keep_best(r, x, monitor) : iterate(r, x, monitor);
  return monitor.look();
}

template <class T>
void Krylov<T>::apply(const Vector<T>& b, Vector<T>& x) {
  Vector<T>& r = scratch(residual_, b.layout());
  combine(r, {b});
  Limits limits = limits_;
  limits.is_inner = limits.is_guarded = limits.has_tolerance();
  Monitor monitor(this->rows(), limits, start(r, x), {});
  limits.is_guarded ? iterate_and_keep_best(r, x, monitor) : iterate(r, x, monitor);
}

template <class T>
void Krylov<T>::iterate_and_keep_best(Vector<T>& r, Vector<T>& x, Monitor& monitor) {
  if (!has_each_iterate()) return iterate(r, x, monitor);
  const auto copy_if = [&](int MonitorState::*flag, const Vector<T>& from, Vector<T>& to) {
    for_each_row(*x.layout(), [&](int p) {
      return CopyIf<T>{&(monitor.on_device(p)->*flag), from[p], to[p]};
    });
  };
  monitor.after_each_record([&] { copy_if(&MonitorState::is_at_best, x, work(best_)); });
  iterate(r, x, monitor);
  copy_if(&MonitorState::prefers_best, work(best_), x);
}

template class Krylov<float>;
template class Krylov<double>;

}  // namespace yoke
