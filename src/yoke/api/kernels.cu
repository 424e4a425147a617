#include "yoke/api/import_kernels.hpp"
#include "yoke/api/transpose_kernels.hpp"
#include "yoke/device/cuda_launch.cuh"

using namespace yoke;

YOKE_CUDA_LAUNCH(NarrowIndex);
YOKE_CUDA_REDUCE(CountOtherIndices);
YOKE_CUDA_REDUCE(CountDisorder);
YOKE_CUDA_REDUCE(CountNotFinite);
YOKE_CUDA_REDUCE(CountUnlikeRows<Index>);
