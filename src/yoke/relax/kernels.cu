#include "yoke/device/cuda_launch.cuh"
#include "yoke/relax/relax_kernels.hpp"

using namespace yoke;

#define YOKE_INSTANTIATE(T)        \
  YOKE_CUDA_REDUCE(InvertRows<T>); \
  YOKE_CUDA_LAUNCH(FactorRows<T>); \
  YOKE_CUDA_LAUNCH(SubstituteRows<T>)
YOKE_INSTANTIATE(float);
YOKE_INSTANTIATE(double);
