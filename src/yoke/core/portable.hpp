#pragma once

// Marks code that is compiled for the host and for GPUs.

#ifdef __CUDACC__
#define YOKE_KERNEL __host__ __device__ __forceinline__
#else
#define YOKE_KERNEL inline
#endif

#ifdef __CUDA_ARCH__
#define YOKE_UNROLL _Pragma("unroll")
#define YOKE_UNROLL_BY_FOUR _Pragma("unroll 4")
#else
#define YOKE_UNROLL
#define YOKE_UNROLL_BY_FOUR
#endif
