#include "yoke/device/cuda_launch.cuh"
#include "yoke/physics/case/field_kernels.hpp"
#include "yoke/physics/diffusion/diffusion_kernels.hpp"
#include "yoke/physics/elasticity/elastic_kernels.hpp"
#include "yoke/physics/elasticity/pressure_kernels.hpp"
#include "yoke/physics/magnetics/current_kernels.hpp"
#include "yoke/physics/magnetics/magnetic_kernels.hpp"

using namespace yoke;

YOKE_CUDA_REDUCE(EvaluateAtRows);
YOKE_CUDA_REDUCE(IntegrateErrors);
YOKE_CUDA_REDUCE(NumberSides);

YOKE_CUDA_REDUCE(DiffusionTerms);
YOKE_CUDA_REDUCE(IntegrateFlow);
YOKE_CUDA_REDUCE(SumFixedFlow);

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

YOKE_CUDA_REDUCE(CurrentTerms);
YOKE_CUDA_LAUNCH(DivideByScale);
YOKE_CUDA_REDUCE(FindPeak);
YOKE_CUDA_REDUCE(FixEdges);
YOKE_CUDA_LAUNCH(GreatestAround);
YOKE_CUDA_REDUCE(MagneticTerms);
YOKE_CUDA_REDUCE(SumCurrent);
YOKE_CUDA_REDUCE(SurveyCurrent);
YOKE_CUDA_REDUCE(SurveyField);
YOKE_CUDA_REDUCE(VirtualWork);
