cmake_minimum_required(VERSION 3.22)
project(yoke VERSION 0.1.0 DESCRIPTION "Sparse linear solver for CPUs and GPUs" LANGUAGES CXX)

# The kernels are C++20, which nvcc has from version 12.
find_package(CUDAToolkit 12 QUIET)
option(YOKE_CUDA "Build the gpu device" ${CUDAToolkit_FOUND})
option(YOKE_TESTS "Build the unit tests" ON)
option(YOKE_BENCH "Build the baselines in bench/" OFF)
option(YOKE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(YOKE_WERROR "Make compiler warnings errors" OFF)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
if(YOKE_CUDA)
  include(cmake/cuda.cmake)
endif()
include(cmake/library.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(yoke_program ${cli_sources})
# Once installed, the program still finds libraries that live outside the system's folders.
set_target_properties(yoke_program PROPERTIES OUTPUT_NAME yoke INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(yoke_program PRIVATE yoke::yoke CLI11::CLI11)
install(TARGETS yoke_program)

if(YOKE_TESTS)
  enable_testing()
  include(cmake/tests.cmake)
endif()
if(YOKE_BENCH)
  add_subdirectory(bench)
endif()
