# The target `sanitized_tests` compiles the code that reads users' files, formulas, settings and
# cases once more, with sanitizers, and takes the rest from the ordinary library. That is far
# quicker than a whole build with YOKE_SANITIZE. `ctest -C sanitized -R sanitized` runs the tests.

# clang-tidy would read a file once for each command that compiles it.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)

set(root ${PROJECT_SOURCE_DIR}/src/yoke)
file(GLOB_RECURSE readers CONFIGURE_DEPENDS ${root}/core/*.cpp ${root}/expr/*.cpp ${root}/io/*.cpp)
file(GLOB key_readers CONFIGURE_DEPENDS
  ${root}/methods/*.cpp ${root}/physics/*.cpp ${root}/physics/case/*.cpp)
add_library(yoke_sanitized_readers OBJECT EXCLUDE_FROM_ALL ${readers} ${key_readers})
yoke_compile_by_folder(yoke_sanitized_readers)
target_compile_options(yoke_sanitized_readers PUBLIC ${yoke_sanitizer_flags} -Og)
target_link_options(yoke_sanitized_readers PUBLIC ${yoke_sanitizers})
target_link_libraries(yoke_sanitized_readers PUBLIC yoke_internal ZLIB::ZLIB PkgConfig::libzip)

add_custom_target(sanitized_tests)
foreach(folder core expr io methods physics)
  set(program sanitized_${folder}_tests)
  yoke_sources_in(sources ${PROJECT_SOURCE_DIR}/tests/${folder})
  add_executable(${program} EXCLUDE_FROM_ALL ${sources} $<TARGET_OBJECTS:yoke_test_support>)
  yoke_compile_by_folder(${program})
  target_link_libraries(${program} PRIVATE yoke_sanitized_readers yoke_test_common)
  add_dependencies(sanitized_tests ${program})
  # The tests of stencils spend their time in compilers, which are not sanitized.
  add_test(NAME ${program} COMMAND ${program} --gtest_filter=-Stencil.* CONFIGURATIONS sanitized)
  # NVIDIA's driver maps memory where AddressSanitizer forbids it.
  set_tests_properties(${program} PROPERTIES ENVIRONMENT "${test_environment};CUDA_VISIBLE_DEVICES=")
endforeach()

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
