// With CUDA, kernels.cu compiles this file instead, for the CPU as well.
#include "yoke/physics/dynamics/loops.hpp"

namespace yoke {

#if !defined(YOKE_WITH_CUDA) || defined(__CUDACC__)
std::unique_ptr<Stepper> make_stepper(std::unique_ptr<loops::detail::Runtime> mesh, int corners,
                                      bool is_single, const DynamicsModel& model) {
  return (is_single ? stepper_in<float> : stepper_in<double>)(std::move(mesh), corners, model);
}
#endif

}  // namespace yoke
