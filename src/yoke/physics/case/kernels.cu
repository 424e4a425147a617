#include "yoke/device/cuda_launch.cuh"
#include "yoke/physics/case/field_kernels.hpp"
#include "yoke/physics/case/side_kernels.hpp"

using namespace yoke;

YOKE_CUDA_REDUCE(EvaluateAtRows);
YOKE_CUDA_REDUCE(IntegrateErrors);
YOKE_CUDA_REDUCE(NumberSides);
