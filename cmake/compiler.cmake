# yoke_checks carries the warnings and sanitizers. yoke_common adds what internal code needs.
add_library(yoke_checks INTERFACE)
add_library(yoke_common INTERFACE)
target_link_libraries(yoke_common INTERFACE yoke_checks)
target_include_directories(yoke_common INTERFACE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The same objects make the program and the shared library, which exports the public names only.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Programs and the library look there for the module that holds MUMPS.
list(APPEND CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(YOKE_CCACHE ccache)
if(YOKE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With relative paths, a copy of the sources, such as pip makes, hits the same cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${YOKE_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# No -march=native and no fast-math: the binary is portable and its results repeat.
set(yoke_host_flags -Wall -Wextra -fno-math-errno)
if(YOKE_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC takes a source that is included for a header, where this would be a fault.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(YOKE_WERROR)
  list(APPEND yoke_host_flags -Werror)
endif()
set(yoke_sanitizers -fsanitize=address -fsanitize=undefined)
set(yoke_sanitizer_flags ${yoke_sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
if(YOKE_SANITIZE)
  list(APPEND yoke_host_flags ${yoke_sanitizer_flags})
  target_link_options(yoke_checks INTERFACE ${yoke_sanitizers})
  # With sanitizers, -O1 takes twice as long to compile, which the tests do not win back.
  set(CMAKE_CXX_FLAGS_RELEASE -Og)
endif()
target_compile_options(yoke_checks INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${yoke_host_flags}>")
