#include "yoke/device/cuda_launch.cuh"
#include "yoke/solve/disguises/components_kernels.hpp"
#include "yoke/solve/disguises/nodes_kernels.hpp"
#include "yoke/solve/disguises/rearrangement_kernels.hpp"
#include "yoke/solve/disguises/rows_kernels.hpp"

using namespace yoke;

YOKE_CUDA_LAUNCH(NumberRows);
YOKE_CUDA_LAUNCH(PlaceOneEntry);
YOKE_CUDA_LAUNCH(CountPaddedRow);
YOKE_CUDA_LAUNCH(CopyPaddedRow);
YOKE_CUDA_LAUNCH(TakeNodeValue);
YOKE_CUDA_REDUCE(ProposeToColumn);
YOKE_CUDA_REDUCE(AcceptProposal);
YOKE_CUDA_LAUNCH(SignOfDiagonal);
YOKE_CUDA_REDUCE(SampleComponents);
YOKE_CUDA_LAUNCH(InterleavedPlace);
YOKE_CUDA_REDUCE(SampleAlikeRows);
YOKE_CUDA_LAUNCH(HashColumns);
YOKE_CUDA_LAUNCH(HashKeys);
YOKE_CUDA_REDUCE(RankInNode);
YOKE_CUDA_LAUNCH(ShareByRank);
YOKE_CUDA_LAUNCH(NumberFirstRows);
YOKE_CUDA_REDUCE(GuessComponent);
YOKE_CUDA_REDUCE(PlaceInNode);
