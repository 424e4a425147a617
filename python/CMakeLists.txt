# Lays the importable package in <build>/python/yoke. It is part of Yoke's build, or stands alone:
#   cmake -S python -B <build> -DYOKE_LIBRARY=/path/to/libyoke.so
cmake_minimum_required(VERSION 3.22)
project(yoke_python LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  find_library(YOKE_LIBRARY yoke REQUIRED)
  add_library(yoke::yoke SHARED IMPORTED)
  set_target_properties(yoke::yoke PROPERTIES
    IMPORTED_LOCATION ${YOKE_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/../include)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_BINARY_DIR}/python/yoke)

nanobind_add_module(yoke_core_module NB_SUPPRESS_WARNINGS src/module.cpp)
if(YOKE_UNITY AND TARGET nanobind-static)
  set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
target_compile_features(yoke_core_module PRIVATE cxx_std_20)
target_link_libraries(yoke_core_module PRIVATE yoke::yoke $<TARGET_NAME_IF_EXISTS:yoke_checks>)
set_target_properties(yoke_core_module PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)

file(GLOB sources CONFIGURE_DEPENDS yoke/*.py yoke/*.pyi yoke/py.typed)
add_custom_target(yoke_python ALL
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${sources} ${package} VERBATIM)
add_dependencies(yoke_python yoke_core_module)

if(TARGET yoke_program)
  file(MAKE_DIRECTORY ${package}/bin)
  add_custom_command(TARGET yoke_python POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:yoke_program> ${package}/bin/yoke)
endif()

if(SKBUILD)
  install(TARGETS yoke_core_module LIBRARY DESTINATION yoke COMPONENT python)
endif()
