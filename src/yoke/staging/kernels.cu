#include "yoke/device/cuda_launch.cuh"
#include "yoke/staging/positions_kernels.hpp"
#include "yoke/staging/staging_kernels.hpp"

using namespace yoke;

YOKE_CUDA_LAUNCH(ReadColumn);
YOKE_CUDA_LAUNCH(WriteColumn);
YOKE_CUDA_LAUNCH(FinishProduct);
YOKE_CUDA_LAUNCH(SampleColumns<Index>);
YOKE_CUDA_LAUNCH(SampleColumns<GlobalIndex>);
