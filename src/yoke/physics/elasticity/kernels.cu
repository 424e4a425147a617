#include "yoke/device/cuda_launch.cuh"
#include "yoke/physics/elasticity/elastic_kernels.hpp"
#include "yoke/physics/elasticity/pressure_kernels.hpp"

using namespace yoke;

YOKE_CUDA_REDUCE(ElasticityTerms);
YOKE_CUDA_REDUCE(MeasureSides);
YOKE_CUDA_REDUCE(StressAtNodes);
YOKE_CUDA_REDUCE(SumLoads);
YOKE_CUDA_REDUCE(SumReaction);

YOKE_CUDA_REDUCE(FindPoissonRatio);
YOKE_CUDA_LAUNCH(IntegratePressureTerms);
YOKE_CUDA_LAUNCH(ListSideMaterials);
YOKE_CUDA_LAUNCH(PressureRows);
YOKE_CUDA_LAUNCH(PushOfPressure);
