#include "yoke/device/cuda_launch.cuh"
#include "yoke/physics/diffusion/initial_kernels.hpp"

using namespace yoke;

YOKE_CUDA_LAUNCH(InitialTerms);
YOKE_CUDA_LAUNCH(TakeInitialHeat);
