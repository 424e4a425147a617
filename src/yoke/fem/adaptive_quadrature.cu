#include "yoke/device/cuda_launch.cuh"
#include "yoke/fem/adaptive_quadrature_kernels.hpp"

using namespace yoke;

YOKE_CUDA_LAUNCH(AddProjectedTerm);
YOKE_CUDA_LAUNCH(CountHalves);
YOKE_CUDA_LAUNCH(IntegrateBoxes);
YOKE_CUDA_LAUNCH(MarkChosen<IsProjected>);
YOKE_CUDA_LAUNCH(MarkChosen<IsRough>);
YOKE_CUDA_LAUNCH(PointToValues);
YOKE_CUDA_LAUNCH(ProjectCells);
YOKE_CUDA_LAUNCH(SplitBoxes);
YOKE_CUDA_LAUNCH(StartBoxes);
YOKE_CUDA_REDUCE(IntegrateFormula);
YOKE_CUDA_REDUCE(SurveyBoxes);
YOKE_CUDA_REDUCE(SurveyPatches);
