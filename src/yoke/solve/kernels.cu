#include "yoke/device/cuda_launch.cuh"
#include "yoke/solve/solve_kernels.hpp"

using namespace yoke;

YOKE_CUDA_REDUCE(SurveyRows);
YOKE_CUDA_REDUCE(ProbeSymmetry);
YOKE_CUDA_LAUNCH(ClearEmptyRows);
YOKE_CUDA_REDUCE(MeasureResidual);
YOKE_CUDA_LAUNCH(ReadColumn);
YOKE_CUDA_LAUNCH(WriteColumn);
YOKE_CUDA_LAUNCH(JoinColumns);
YOKE_CUDA_LAUNCH(SplitColumns);
YOKE_CUDA_LAUNCH(FinishProduct);
