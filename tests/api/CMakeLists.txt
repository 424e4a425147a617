add_library(yoke_api_support STATIC caller.cpp systems.cpp)
yoke_compile_by_folder(yoke_api_support)
target_include_directories(yoke_api_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(yoke_api_support PUBLIC yoke::yoke yoke_checks GTest::gtest)
# The work is in the library, and these sources compile much sooner this way.
target_compile_options(yoke_api_support PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-Og>)
target_compile_definitions(yoke_api_support PUBLIC YOKE_CASES_DIR="${PROJECT_SOURCE_DIR}/tests/cli/cases")
if(YOKE_CUDA)
  target_compile_definitions(yoke_api_support PRIVATE YOKE_TESTS_WITH_CUDA)
  target_link_libraries(yoke_api_support PRIVATE CUDA::cudart_static)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(yoke_loops_tests OBJECT loops_test.$<IF:$<BOOL:${YOKE_CUDA}>,cu,cpp>)
target_link_libraries(yoke_loops_tests PUBLIC yoke_api_support)
target_compile_options(yoke_loops_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Og>)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX loops_test)
add_executable(api_tests ${sources})
yoke_compile_by_folder(api_tests)
target_link_libraries(api_tests PRIVATE yoke_loops_tests GTest::gtest_main)
add_test(NAME api_tests COMMAND api_tests --gtest_filter=-*gpu*)
add_test(NAME api_gpu_tests COMMAND api_tests --gtest_filter=*gpu*)
set_tests_properties(api_gpu_tests PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU")

if(CMAKE_Fortran_COMPILER)
  add_executable(api_fortran_tests fortran_test.f90 ${yoke_FORTRAN_SOURCE})
  target_link_libraries(api_fortran_tests PRIVATE yoke::yoke yoke_checks)
  target_compile_options(api_fortran_tests PRIVATE
    "$<$<Fortran_COMPILER_ID:GNU>:-O0;-std=f2008;-Wall;-fcheck=bounds>")
  add_test(NAME api_fortran_tests COMMAND api_fortran_tests)
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT "${test_environment}")

if(YOKE_MPI)
  target_compile_definitions(api_tests PRIVATE YOKE_TESTS_WITH_MPI)
  add_executable(api_ranks_tests on_ranks.cpp)
  target_link_libraries(api_ranks_tests PRIVATE yoke_loops_tests MPI::MPI_CXX)
  yoke_add_launched_tests(api_ranks_tests 1 2 3)
endif()
