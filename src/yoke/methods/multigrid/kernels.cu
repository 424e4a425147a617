#include "yoke/device/cuda_launch.cuh"
#include "yoke/methods/multigrid/aggregation/aggregates_kernels.hpp"
#include "yoke/methods/multigrid/aggregation/energy_minimisation_kernels.hpp"
#include "yoke/methods/multigrid/aggregation/prolongator_kernels.hpp"
#include "yoke/methods/multigrid/aggregation/sparsification_kernels.hpp"
#include "yoke/methods/multigrid/auxiliary_kernels.hpp"
#include "yoke/methods/multigrid/balancing_kernels.hpp"
#include "yoke/methods/multigrid/diagnosis/diagnosis_kernels.hpp"
#include "yoke/methods/multigrid/equilibration_kernels.hpp"
#include "yoke/methods/multigrid/galerkin_kernels.hpp"
#include "yoke/methods/multigrid/modes_kernels.hpp"
#include "yoke/methods/multigrid/surrogate_kernels.hpp"

using namespace yoke;

#define YOKE_INSTANTIATE(T)                        \
  YOKE_CUDA_REDUCE(InverseRootOfDiagonal<T>);      \
  YOKE_CUDA_LAUNCH(EquilibrateSymmetric<T>);       \
  YOKE_CUDA_REDUCE(EquilibrateRows<T>);            \
  YOKE_CUDA_REDUCE(EquilibrateSymmetricBlocks<T>); \
  YOKE_CUDA_REDUCE(EquilibrateBlockRows<T>);       \
  YOKE_CUDA_LAUNCH(BlockNorms<T>);                 \
  YOKE_CUDA_LAUNCH(SymmetriseStrength<T>);         \
  YOKE_CUDA_LAUNCH(FindStrongest<T>);              \
  YOKE_CUDA_LAUNCH(MarkStrong<T>);                 \
  YOKE_CUDA_LAUNCH(SmoothScalarRow<T>);            \
  YOKE_CUDA_LAUNCH(CompressRows<T>);               \
  YOKE_CUDA_LAUNCH(ListMembership<T>);             \
  YOKE_CUDA_LAUNCH(OrthonormaliseModes<T>);        \
  YOKE_CUDA_LAUNCH(SmoothBlockRow<T, 0, 0>);       \
  YOKE_CUDA_LAUNCH(SmoothBlockRow<T, 3, 6>);       \
  YOKE_CUDA_LAUNCH(ClearFloatingNodes<T>);         \
  YOKE_CUDA_REDUCE(SampleKeptEntries<T>);          \
  YOKE_CUDA_LAUNCH(CountKeptEntries<T>);           \
  YOKE_CUDA_LAUNCH(CopyKeptEntries<T>);            \
  YOKE_CUDA_LAUNCH(KeepSign<T>)
YOKE_INSTANTIATE(float);
YOKE_INSTANTIATE(double);

YOKE_CUDA_LAUNCH(MultiplyByTransposes);
YOKE_CUDA_LAUNCH(ClearClaims);
YOKE_CUDA_LAUNCH(StakeClaims);
YOKE_CUDA_LAUNCH(MergeClaims);
YOKE_CUDA_LAUNCH(ChooseRoots);
YOKE_CUDA_REDUCE(ChooseRoots);
YOKE_CUDA_LAUNCH(JoinRoots);
YOKE_CUDA_LAUNCH(FindGaps);
YOKE_CUDA_LAUNCH(CountRoots);
YOKE_CUDA_LAUNCH(NumberRoots);
YOKE_CUDA_LAUNCH(JoinAggregates);
YOKE_CUDA_REDUCE(JoinAggregates);
YOKE_CUDA_LAUNCH(LocaliseAggregates);
YOKE_CUDA_LAUNCH(FactorConstraints);
YOKE_CUDA_LAUNCH(LowerEnergy<0>);
YOKE_CUDA_LAUNCH(LowerEnergy<4>);
YOKE_CUDA_LAUNCH(LowerEnergy<6>);
YOKE_CUDA_REDUCE(ExamineStretch);
YOKE_CUDA_LAUNCH(FillConstantMode);
YOKE_CUDA_LAUNCH(FillRotation);
YOKE_CUDA_LAUNCH(FreeDiagonal);
YOKE_CUDA_LAUNCH(InterpolateToEdges);
YOKE_CUDA_REDUCE(KeepNodes);
YOKE_CUDA_LAUNCH(RestrictToKeptNodes);
YOKE_CUDA_LAUNCH(TurnPhase);
YOKE_CUDA_REDUCE(WeighParts);
YOKE_CUDA_LAUNCH(SplitComplexMatrix);
YOKE_CUDA_LAUNCH(SplitComplexRhs);
YOKE_CUDA_LAUNCH(JoinComplexSolution);
YOKE_CUDA_REDUCE(LargestDiagonal);
YOKE_CUDA_LAUNCH(RegulariseDiagonal);
YOKE_CUDA_REDUCE(AbsolutePowerStep);
YOKE_CUDA_LAUNCH(ReadDiagonal);
YOKE_CUDA_REDUCE(VoteOnSigns);
YOKE_CUDA_LAUNCH(FilterRow<WithinField>);
YOKE_CUDA_LAUNCH(FilterRow<SumOfParts>);
YOKE_CUDA_LAUNCH(FilterRow<BetweenSparseRows>);
YOKE_CUDA_LAUNCH(FilterRow<OpposingEntries>);
YOKE_CUDA_LAUNCH(MarkDenseRows);
YOKE_CUDA_LAUNCH(AddSchurDiagonal);
YOKE_CUDA_LAUNCH(ReflectRowSum);
YOKE_CUDA_LAUNCH(FillConjugatingSigns);
