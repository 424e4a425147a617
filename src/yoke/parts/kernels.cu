#include "yoke/device/cuda_launch.cuh"
#include "yoke/parts/exchange_kernels.hpp"
#include "yoke/parts/vector_kernels.hpp"

using namespace yoke;

#define YOKE_INSTANTIATE(T)                                  \
  YOKE_CUDA_LAUNCH(Fill<T>);                                 \
  YOKE_CUDA_LAUNCH(FillWithNoise<T>);                        \
  YOKE_CUDA_LAUNCH(Combine<T, 1>);                           \
  YOKE_CUDA_LAUNCH(Combine<T, 2>);                           \
  YOKE_CUDA_LAUNCH(Combine<T, 3>);                           \
  YOKE_CUDA_REDUCE(CombineWithDots<T, 1>);                   \
  YOKE_CUDA_REDUCE(CombineWithDots<T, 2>);                   \
  YOKE_CUDA_REDUCE(CombineWithDots<T, 3>);                   \
  YOKE_CUDA_REDUCE(InnerProducts<T>);                        \
  YOKE_CUDA_REDUCE(Sizes<T>);                                \
  YOKE_CUDA_LAUNCH(ApplyDiagonalToBatch<T, float, double>);  \
  YOKE_CUDA_LAUNCH(ApplyDiagonalToBatch<T, double, double>); \
  YOKE_CUDA_LAUNCH(ApplyDiagonal<T, float, double>);         \
  YOKE_CUDA_LAUNCH(ApplyDiagonal<T, double, double>)
YOKE_INSTANTIATE(float);
YOKE_INSTANTIATE(double);

YOKE_CUDA_LAUNCH(ApplyDiagonal<float, float, float>);
YOKE_CUDA_LAUNCH(ApplyDiagonalToBatch<float, float, float>);
YOKE_CUDA_LAUNCH(Fill<Index>);
YOKE_CUDA_LAUNCH(Fill<std::uint32_t>);
YOKE_CUDA_LAUNCH(CountRowsBelow);
YOKE_CUDA_LAUNCH(FillBuckets);
YOKE_CUDA_LAUNCH(ListNodesOfRows<Index>);
YOKE_CUDA_LAUNCH(ListNodesOfRows<GlobalIndex>);
YOKE_CUDA_LAUNCH(ListNodesOfRows<double>);
YOKE_CUDA_LAUNCH(ListRowsOfNodes<GlobalIndex>);
YOKE_CUDA_LAUNCH(ListRowsOfNodes<Index>);
YOKE_CUDA_LAUNCH(LocaliseOwnRows);
YOKE_CUDA_LAUNCH(LookUp);
YOKE_CUDA_LAUNCH(PackRows);
YOKE_CUDA_LAUNCH(SumShares);
