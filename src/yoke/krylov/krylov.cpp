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
