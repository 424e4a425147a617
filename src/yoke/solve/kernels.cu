#include "yoke/device/cuda_launch.cuh"
#include "yoke/solve/solve_kernels.hpp"

using namespace yoke;

#define YOKE_INSTANTIATE(Rows)           \
  YOKE_CUDA_REDUCE(SurveyRows<Rows>);    \
  YOKE_CUDA_REDUCE(ProbeSymmetry<Rows>); \
  YOKE_CUDA_REDUCE(MeasureResidual<Rows>)
YOKE_INSTANTIATE(MatrixView<double>);
YOKE_INSTANTIATE(ScalarRows<double>);

YOKE_CUDA_LAUNCH(ClearEmptyRows);
YOKE_CUDA_REDUCE(FindFirstAsLarge);
YOKE_CUDA_LAUNCH(ReadColumn);
YOKE_CUDA_LAUNCH(WriteColumn);
YOKE_CUDA_LAUNCH(JoinColumns);
YOKE_CUDA_LAUNCH(SplitColumns);
YOKE_CUDA_LAUNCH(FinishProduct);
