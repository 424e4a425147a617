#include "yoke/device/cuda_launch.cuh"
#include "yoke/methods/relax/ilu_kernels.hpp"
#include "yoke/methods/relax/relax_kernels.hpp"
#include "yoke/methods/relax/sweep_kernel.hpp"

using namespace yoke;

#define YOKE_INSTANTIATE(T)          \
  YOKE_CUDA_REDUCE(InvertRows<T>);   \
  YOKE_CUDA_LAUNCH(FactorRows<T>);   \
  YOKE_CUDA_LAUNCH(GatherStaged<T>); \
  YOKE_CUDA_LAUNCH(ScatterStaged<T>)
YOKE_INSTANTIATE(float);
YOKE_INSTANTIATE(double);

#define YOKE_INSTANTIATE_SIZE(Size)          \
  YOKE_CUDA_REDUCE(InvertDiagonal<Size>);    \
  YOKE_CUDA_LAUNCH(RelaxRows<float, Size>);  \
  YOKE_CUDA_LAUNCH(RelaxRows<double, Size>); \
  YOKE_CUDA_LAUNCH(ScaleRows<float, Size>);  \
  YOKE_CUDA_LAUNCH(ScaleRows<double, Size>)
YOKE_INSTANTIATE_SIZE(0);
YOKE_INSTANTIATE_SIZE(1);
YOKE_INSTANTIATE_SIZE(2);
YOKE_INSTANTIATE_SIZE(3);
YOKE_INSTANTIATE_SIZE(4);
YOKE_INSTANTIATE_SIZE(5);
YOKE_INSTANTIATE_SIZE(6);
YOKE_INSTANTIATE_SIZE(7);
YOKE_INSTANTIATE_SIZE(8);

YOKE_CUDA_LAUNCH(KeyByStage);
YOKE_CUDA_LAUNCH(PlaceRows);
YOKE_CUDA_LAUNCH(SortSides);
YOKE_CUDA_LAUNCH(SplitSides);
