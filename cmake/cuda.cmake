find_package(CUDAToolkit 12 REQUIRED)

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  include(${CMAKE_CURRENT_LIST_DIR}/cuda_architectures.cmake)
  if(YOKE_COMMON_GPUS)
    yoke_common_architectures(architectures ${CMAKE_CUDA_COMPILER})
  else()
    yoke_architectures_of_machine(architectures ${CMAKE_CUDA_COMPILER})
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures")
endif()
enable_language(CUDA)

# CMake before 3.25.2 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)

# Kernels are compiled for the host too, so nvcc's host pass needs the same flags and OpenMP.
string(JOIN "," host_flags ${yoke_host_flags} ${OpenMP_CXX_FLAGS})
set(cuda_flags --expt-relaxed-constexpr -Xcompiler=${host_flags})
if(YOKE_WERROR)
  list(APPEND cuda_flags -Werror=all-warnings)
endif()
target_compile_options(yoke_common INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
target_compile_definitions(yoke_common INTERFACE YOKE_WITH_CUDA)

# The static runtime lets the program start where there is no GPU or driver.
target_link_libraries(yoke_common INTERFACE CUDA::cudart_static)
