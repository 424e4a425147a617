#include "yoke/device/cuda_launch.cuh"
#include "yoke/solve/solve_kernels.hpp"

using namespace yoke;

YOKE_CUDA_REDUCE(SurveyRows);
YOKE_CUDA_REDUCE(ProbeSymmetry);
YOKE_CUDA_LAUNCH(ClearEmptyRows);
YOKE_CUDA_REDUCE(MeasureResidual);
