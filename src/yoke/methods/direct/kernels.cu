#include "yoke/device/cuda_launch.cuh"
#include "yoke/methods/direct/dense_kernels.hpp"

using namespace yoke;

YOKE_CUDA_LAUNCH(ScatterDense<float>);
YOKE_CUDA_LAUNCH(ScatterDense<double>);
YOKE_CUDA_LAUNCH(EliminateColumn);
YOKE_CUDA_LAUNCH(GatherDense<float>);
YOKE_CUDA_LAUNCH(GatherDense<double>);
