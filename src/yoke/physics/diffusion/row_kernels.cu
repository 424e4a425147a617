#include "yoke/device/cuda_launch.cuh"
#include "yoke/physics/diffusion/row_kernels.hpp"

using namespace yoke;

YOKE_CUDA_LAUNCH(AddMass);
YOKE_CUDA_LAUNCH(AddOverRuns);
YOKE_CUDA_LAUNCH(ClipToBounds);
YOKE_CUDA_LAUNCH(DoubleDiagonal);
YOKE_CUDA_LAUNCH(FindImbalance);
YOKE_CUDA_LAUNCH(MultiplyByMass);
YOKE_CUDA_LAUNCH(SumOverRuns);
YOKE_CUDA_LAUNCH(SumRows);
YOKE_CUDA_REDUCE(FindDrift);
YOKE_CUDA_REDUCE(FindRange);
