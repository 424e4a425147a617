find_package(CUDAToolkit 12 REQUIRED)

# Each architecture is one more pass of nvcc, so build for the GPUs present. With none in sight,
# as on a login node, build for the H100 and add PTX that any GPU since Turing can run.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capabilities RESULT_VARIABLE no_gpu ERROR_QUIET)
  if(no_gpu)
    set(architectures 90-real 75-virtual)
  else()
    string(REPLACE "." "" capabilities "${capabilities}")
    string(REGEX MATCHALL "[0-9]+" architectures "${capabilities}")
    list(REMOVE_DUPLICATES architectures)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures")
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)

# CMake before 3.25.2 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)

# Kernels are compiled for the host too, so nvcc's host pass needs the same flags and OpenMP.
string(JOIN "," host_flags ${yoke_host_flags} ${OpenMP_CXX_FLAGS})
set(cuda_flags --expt-relaxed-constexpr -lineinfo -Xcompiler=${host_flags})
if(YOKE_WERROR)
  list(APPEND cuda_flags -Werror=all-warnings)
endif()
target_compile_options(yoke_common INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
target_compile_definitions(yoke_common INTERFACE YOKE_WITH_CUDA)

# The static runtime lets the program start where there is no GPU or driver.
target_link_libraries(yoke_common INTERFACE CUDA::cudart_static)
