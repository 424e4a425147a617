#include "yoke/device/cuda_launch.cuh"
#include "yoke/sparse/algebra/scaling_kernels.hpp"
#include "yoke/sparse/algebra/transpose_kernels.hpp"
#include "yoke/sparse/block_kernels.hpp"
#include "yoke/sparse/distribution/distribution_kernels.hpp"
#include "yoke/sparse/formats/jagged_kernels.hpp"
#include "yoke/sparse/formats/runs_kernels.hpp"
#include "yoke/sparse/formats/sliced_kernels.hpp"
#include "yoke/sparse/ordering/clusters_kernels.hpp"
#include "yoke/sparse/ordering/colouring_kernels.hpp"
#include "yoke/sparse/ordering/ordering_kernels.hpp"
#include "yoke/sparse/ordering/permutation_kernels.hpp"
#include "yoke/sparse/structure_kernels.hpp"

namespace yoke {

#define YOKE_INSTANTIATE(T)                          \
  YOKE_CUDA_LAUNCH(CsrProduct<T>);                   \
  YOKE_CUDA_REDUCE(CsrProductWithDots<T>);           \
  YOKE_CUDA_LAUNCH(CsrProduct<T, Batch<T>>);         \
  YOKE_CUDA_REDUCE(CsrProductWithDots<T, Batch<T>>); \
  YOKE_CUDA_LAUNCH(CountBands<T, 1>);                \
  YOKE_CUDA_LAUNCH(CopyRows<T>);                     \
  YOKE_CUDA_LAUNCH(ExportRows<T>);                   \
  YOKE_CUDA_LAUNCH(ExportTransposed<T>);             \
  YOKE_CUDA_LAUNCH(ImportRows<T>);                   \
  YOKE_CUDA_LAUNCH(ImportTransposed<T>);             \
  YOKE_CUDA_LAUNCH(FillDiagonals<T>);                \
  YOKE_CUDA_LAUNCH(JaggedProduct<T>);                \
  YOKE_CUDA_LAUNCH(JaggedProduct<T, Batch<T>>);      \
  YOKE_CUDA_LAUNCH(GatherTransposed<T>);             \
  YOKE_CUDA_LAUNCH(ListedRowsProduct<T>);            \
  YOKE_CUDA_LAUNCH(MarkRepeats<T>);                  \
  YOKE_CUDA_LAUNCH(RunProduct<T>);                   \
  YOKE_CUDA_LAUNCH(MergeRows<T>);                    \
  YOKE_CUDA_LAUNCH(ScatterIntoBlocks<T>);            \
  YOKE_CUDA_LAUNCH(SplitBlocks<T>)
YOKE_INSTANTIATE(float);
YOKE_INSTANTIATE(double);

#define YOKE_INSTANTIATE_SLICED(Entries)                            \
  YOKE_CUDA_LAUNCH(FillSlices<Entries>);                            \
  YOKE_CUDA_LAUNCH(SlicedProduct<Entries, Batch<Entries::Number>>); \
  YOKE_CUDA_LAUNCH(SlicedProduct<Entries>)
YOKE_INSTANTIATE_SLICED(HalfEntries);
YOKE_INSTANTIATE_SLICED(FullEntries<float>);
YOKE_INSTANTIATE_SLICED(FullEntries<double>);
YOKE_INSTANTIATE_SLICED(TripleEntries);
YOKE_CUDA_LAUNCH(CountBands<float, 3>);

#define YOKE_INSTANTIATE_SCALING(Out, In)       \
  YOKE_CUDA_LAUNCH(ScaleEntries<Out, In>);      \
  YOKE_CUDA_LAUNCH(ScaleBlocks<Out, In, 3, 3>); \
  YOKE_CUDA_LAUNCH(ScaleBlocks<Out, In, 3, 6>); \
  YOKE_CUDA_LAUNCH(ScaleBlocks<Out, In, 6, 3>); \
  YOKE_CUDA_LAUNCH(ScaleBlocks<Out, In, 0, 0>)
YOKE_INSTANTIATE_SCALING(float, float);
YOKE_INSTANTIATE_SCALING(float, double);
YOKE_INSTANTIATE_SCALING(double, float);
YOKE_INSTANTIATE_SCALING(double, double);

YOKE_CUDA_LAUNCH(AddStarts);
YOKE_CUDA_LAUNCH(BlockProduct<double>);
YOKE_CUDA_LAUNCH(ClaimNeighbours);
YOKE_CUDA_LAUNCH(InvertOrder);
YOKE_CUDA_LAUNCH(PermuteRows);
YOKE_CUDA_LAUNCH(ReverseOrder);
YOKE_CUDA_REDUCE(MeasureOrderedRows);
YOKE_CUDA_REDUCE(SampleScatter);
YOKE_CUDA_REDUCE(CompensateDiagonal);
YOKE_CUDA_LAUNCH(CopyFiniteBlocks);
YOKE_CUDA_LAUNCH(CountDiagonal);
YOKE_CUDA_LAUNCH(FillIdentityBlocks);
YOKE_CUDA_LAUNCH(KeyByColour);
YOKE_CUDA_LAUNCH(KeyByShortfall);
YOKE_CUDA_LAUNCH(ListRuns);
YOKE_CUDA_LAUNCH(KeyByReversedPlace);
YOKE_CUDA_LAUNCH(ListChildren);
YOKE_CUDA_LAUNCH(LocaliseColumns);
YOKE_CUDA_LAUNCH(LocaliseRow);
YOKE_CUDA_LAUNCH(MeasureRows);
YOKE_CUDA_LAUNCH(PlantClusters);
YOKE_CUDA_LAUNCH(PlantSeed);
YOKE_CUDA_LAUNCH(RenumberColumns);
YOKE_CUDA_LAUNCH(RenumberGhosts);
YOKE_CUDA_LAUNCH(RowOfEntries);
YOKE_CUDA_REDUCE(ClassifyRows);
YOKE_CUDA_LAUNCH(WidenValues);
YOKE_CUDA_REDUCE(ColourRound);
YOKE_CUDA_REDUCE(FindInterior);
YOKE_CUDA_REDUCE(GrowClusters);
YOKE_CUDA_REDUCE(LargestValue);
YOKE_CUDA_REDUCE(LongestRow);
YOKE_CUDA_REDUCE(SampleBlocks<Index>);
YOKE_CUDA_REDUCE(SampleBlocks<GlobalIndex>);
YOKE_CUDA_REDUCE(SamplePaddedBlocks<Index>);
YOKE_CUDA_REDUCE(SamplePaddedBlocks<GlobalIndex>);
YOKE_CUDA_REDUCE(ScoreSeeds);

}  // namespace yoke
