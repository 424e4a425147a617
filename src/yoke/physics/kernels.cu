#include "yoke/device/cuda_launch.cuh"
#include "yoke/physics/diffusion_kernels.hpp"

using namespace yoke;

YOKE_CUDA_REDUCE(DiffusionTerms);
YOKE_CUDA_REDUCE(EvaluateAtRows);
YOKE_CUDA_REDUCE(IntegrateErrors);
YOKE_CUDA_REDUCE(IntegrateFlow);
YOKE_CUDA_REDUCE(SumFixedFlow);
