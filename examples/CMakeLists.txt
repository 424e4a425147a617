# Builds within Yoke's own tests, or alone against an installed Yoke:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(yoke_examples LANGUAGES C CXX)
enable_testing()

if(PROJECT_IS_TOP_LEVEL)
  find_package(yoke REQUIRED)
endif()

function(add_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endfunction()

add_executable(poisson poisson.c)
target_link_libraries(poisson PRIVATE yoke::yoke m)
add_test(NAME example_poisson COMMAND poisson)

add_executable(bratu bratu.cpp)
target_link_libraries(bratu PRIVATE yoke::yoke)
add_test(NAME example_bratu COMMAND bratu)

add_executable(euler euler/main.cpp)
target_link_libraries(euler PRIVATE yoke::yoke)
add_test(NAME example_euler COMMAND euler)

# Loops run on a GPU if nvcc compiles them.
add_executable(front front.cpp)
target_link_libraries(front PRIVATE yoke::yoke)
add_test(NAME example_front COMMAND front)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(front_gpu front.cu)
  target_link_libraries(front_gpu PRIVATE yoke::yoke)
  add_test(NAME example_front_gpu COMMAND front_gpu)
endif()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_executable(cooling_rod cooling_rod.f90 ${yoke_FORTRAN_SOURCE})
  target_link_libraries(cooling_rod PRIVATE yoke::yoke)
  add_test(NAME example_cooling_rod COMMAND cooling_rod)
else()
  add_skipped_test(example_cooling_rod "no Fortran compiler")
endif()

option(YOKE_PETSC_EXAMPLE "Build the PETSc example, which needs a Yoke with PETSc's MPI" OFF)
if(YOKE_PETSC_EXAMPLE AND (YOKE_MPI OR PROJECT_IS_TOP_LEVEL))
  find_package(MPI REQUIRED COMPONENTS C)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(petsc REQUIRED IMPORTED_TARGET PETSc)
  add_executable(petsc_pcshell petsc_pcshell.c)
  target_link_libraries(petsc_pcshell PRIVATE yoke::yoke PkgConfig::petsc MPI::MPI_C)
  foreach(count 1 2)
    add_test(NAME example_petsc_pcshell_${count}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${count} $<TARGET_FILE:petsc_pcshell>)
  endforeach()
else()
  add_skipped_test(example_petsc_pcshell "it needs MPI, PETSc and YOKE_PETSC_EXAMPLE=ON")
endif()

# Yoke's own tests give them a private cache, and let them launch ranks anywhere.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT "${test_environment}")
