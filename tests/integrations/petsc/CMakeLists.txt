# No program here is linked with Yoke: each loads the plug-in by an option.
find_package(GTest REQUIRED)
enable_language(C)
find_package(MPI REQUIRED COMPONENTS C)

file(STRINGS ${CMAKE_CURRENT_SOURCE_DIR}/../../ranks/launcher.env environment REGEX "^[A-Z]")
list(APPEND environment YOKE_CACHE_DIR=${CMAKE_BINARY_DIR}/test_cache OMP_NUM_THREADS=1)
set(rank_counts 1)
if(YOKE_MPI OR NOT DEFINED YOKE_MPI)
  list(APPEND rank_counts 3)
endif()

# The program's output must match PASS, if that is given, and must show no failure.
function(add_plugin_test name program)
  cmake_parse_arguments(PARSE_ARGV 2 test "" PASS "")
  foreach(count IN LISTS rank_counts)
    add_test(NAME petsc_${name}_${count}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${count} $<TARGET_FILE:${program}>
        -dll_append $<TARGET_FILE:yoke_petsc> ${test_UNPARSED_ARGUMENTS})
    set_tests_properties(petsc_${name}_${count} PROPERTIES PROCESSORS ${count} TIMEOUT 600
      ENVIRONMENT "${environment}" FAIL_REGULAR_EXPRESSION "PETSC ERROR;DIVERGED_.* iterations")
    if(test_PASS)
      set_tests_properties(petsc_${name}_${count} PROPERTIES PASS_REGULAR_EXPRESSION ${test_PASS})
    endif()
  endforeach()
endfunction()

add_executable(petsc_plugin_tests program.cpp)
target_compile_features(petsc_plugin_tests PRIVATE cxx_std_20)
target_compile_options(petsc_plugin_tests PRIVATE -Og)
target_link_libraries(petsc_plugin_tests PRIVATE GTest::gmock PkgConfig::plugin_petsc MPI::MPI_CXX
  $<TARGET_NAME_IF_EXISTS:yoke_checks>)
add_plugin_test(plugin petsc_plugin_tests)

find_path(YOKE_PETSC_TUTORIALS ksp/ksp/tutorials/ex2.c NO_DEFAULT_PATH
  PATHS ${plugin_petsc_PREFIX}/share/petsc/examples/src $ENV{PETSC_DIR}/src
  DOC "PETSc's folder src, with its tutorials")
if(NOT YOKE_PETSC_TUTORIALS)
  add_test(NAME petsc_tutorials COMMAND ${CMAKE_COMMAND} -E echo "Skipped: no tutorials of PETSc")
  set_tests_properties(petsc_tutorials PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

function(add_tutorial name source language)
  add_executable(${name} ${YOKE_PETSC_TUTORIALS}/${source})
  # They need the sanitizers that the plug-in has, but their warnings are not Yoke's to mend.
  target_link_libraries(${name} PRIVATE PkgConfig::plugin_petsc MPI::MPI_${language} m
    $<TARGET_NAME_IF_EXISTS:yoke_checks>)
  target_compile_options(${name} PRIVATE -w)
endfunction()

# Each tutorial prints the distance of its answer from an exact solution.
set(tiny "[0-9.]+[eE]-(0[89]|1[0-9])")
set(view -ksp_view -ksp_rtol 1e-12 -yoke_allow_direct false)

add_tutorial(petsc_laplacian ksp/ksp/tutorials/ex2.c C)
add_plugin_test(laplacian petsc_laplacian -m 60 -n 60 -ksp_type yoke ${view}
  PASS "KSP Object[^\n]*\n  type: yoke.*Norm of error ${tiny} iterations [12]?[0-9]\n")
add_plugin_test(laplacian_pc petsc_laplacian -m 60 -n 60 -ksp_type cg -pc_type yoke ${view}
  PASS "PC Object[^\n]*\n  type: yoke.*Norm of error ${tiny} iterations [12]?[0-9]\n")

# Newton's method for Bratu's equation, with a solution that the grid holds exactly.
add_tutorial(petsc_bratu snes/tutorials/ex5.c C)
add_plugin_test(bratu petsc_bratu -da_refine 4 -mms 1 -ksp_type yoke -yoke_allow_direct false
  -ksp_converged_reason -snes_view PASS "type: yoke.*N: 2401 error L2 ${tiny}")

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  find_package(MPI REQUIRED COMPONENTS Fortran)
  add_tutorial(petsc_laplacian_fortran ksp/ksp/tutorials/ex2f.F90 Fortran)
  # PETSc's macros make long lines.
  target_compile_options(petsc_laplacian_fortran PRIVATE
    $<$<Fortran_COMPILER_ID:GNU>:-ffree-line-length-none>)
  add_plugin_test(fortran petsc_laplacian_fortran -m 40 -n 40 -ksp_type yoke ${view}
    PASS "KSP Object[^\n]*\n  type: yoke.*Norm of error +(< 1.e-12|${tiny})")
endif()
