# Builds within Yoke, with YOKE_PETSC=ON, or alone against an installed Yoke:
#   cmake -S integrations/petsc -B build-petsc -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(yoke_petsc LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  option(YOKE_TESTS "Build the plug-in's tests" OFF)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  find_package(yoke REQUIRED)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
# PETSc's own makefiles find it by these two.
if(DEFINED ENV{PETSC_DIR})
  list(PREPEND CMAKE_PREFIX_PATH $ENV{PETSC_DIR}/$ENV{PETSC_ARCH})
endif()
pkg_check_modules(plugin_petsc REQUIRED IMPORTED_TARGET PETSc>=3.18)

add_library(yoke_petsc MODULE
  arrays.cpp ksp.cpp options.cpp pc.cpp register.cpp report.cpp solve.cpp solver.cpp)
target_compile_features(yoke_petsc PRIVATE cxx_std_20)
target_link_libraries(yoke_petsc PRIVATE yoke::yoke PkgConfig::plugin_petsc MPI::MPI_CXX
  nlohmann_json::nlohmann_json $<TARGET_NAME_IF_EXISTS:yoke_checks>)
# PetscFinalize unloads its plug-ins, while OpenMP's threads still run in the code that they loaded.
target_link_options(yoke_petsc PRIVATE LINKER:-z,nodelete)
set_target_properties(yoke_petsc PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}
  INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
install(TARGETS yoke_petsc LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

if(YOKE_TESTS)
  enable_testing()
  add_subdirectory(../../tests/integrations/petsc tests)
endif()
