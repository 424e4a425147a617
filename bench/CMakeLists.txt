# The mesh is compiled in, so that a copied program needs no other file.
set(bracket ${CMAKE_CURRENT_SOURCE_DIR}/workloads/bracket.msh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${bracket})
file(READ ${bracket} text)
file(CONFIGURE OUTPUT bracket_text.cpp @ONLY CONTENT
  "namespace yoke::bench {\nextern const char* const bracket_text = R\"(@text@)\";\n}\n")

yoke_sources_in(workload_sources ${CMAKE_CURRENT_SOURCE_DIR}/workloads)
add_library(yoke_bench_common STATIC
  run_record.cpp shared_problem.cpp variant.cpp ${workload_sources} ${CMAKE_CURRENT_BINARY_DIR}/bracket_text.cpp)
yoke_compile_by_folder(yoke_bench_common)
target_include_directories(yoke_bench_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(yoke_bench_common PUBLIC yoke_common yoke_internal CLI11::CLI11)
# A fused multiply-add would break ties in refinement another way, and give another matrix.
target_compile_options(yoke_bench_common PRIVATE -ffp-contract=off)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(yoke-bench main.cpp trial.cpp)
yoke_compile_by_folder(yoke-bench)
target_link_libraries(yoke-bench PRIVATE yoke_bench_common)
# It reads no files, so it need not ask for the libraries that do where it is copied to.
target_link_options(yoke-bench PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)

add_executable(yoke-bench-sweeps sweeps.cpp)
target_link_libraries(yoke-bench-sweeps PRIVATE yoke_bench_common)
target_link_options(yoke-bench-sweeps PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)

add_executable(yoke-bench-steps steps.cpp)
target_link_libraries(yoke-bench-steps PRIVATE yoke_bench_common)

if(YOKE_CUDA)
  add_library(yoke_bench_cusparse STATIC cusparse_baseline.cpp)
  target_link_libraries(yoke_bench_cusparse PRIVATE yoke_common CUDA::cusparse)
  target_link_libraries(yoke-bench PRIVATE yoke_bench_cusparse)
  target_link_libraries(yoke-bench-sweeps PRIVATE yoke_bench_cusparse)
  target_link_libraries(yoke-bench-steps PRIVATE yoke_bench_cusparse)
endif()

# CLI11 is slow to optimise. All that these programs time is in shared libraries, or in other files.
set_source_files_properties(reuse.cpp hypre/main.cpp hypre/ams_main.cpp hypre/files_main.cpp
  PROPERTIES COMPILE_OPTIONS -Og)

add_executable(yoke-bench-reuse reuse.cpp)
target_link_libraries(yoke-bench-reuse PRIVATE yoke_bench_common yoke::yoke)
target_link_options(yoke-bench-reuse PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)

add_subdirectory(mumps)

find_path(HYPRE_INCLUDE_DIR HYPRE.h PATH_SUFFIXES hypre)
find_library(HYPRE_LIBRARY HYPRE)
if(YOKE_MPI AND HYPRE_INCLUDE_DIR AND HYPRE_LIBRARY)
  add_library(yoke_bench_hypre STATIC
    hypre/boomer_amg.cpp hypre/hypre_objects.cpp hypre/hypre_system.cpp)
  yoke_compile_by_folder(yoke_bench_hypre)
  target_include_directories(yoke_bench_hypre SYSTEM PUBLIC ${HYPRE_INCLUDE_DIR})
  target_compile_definitions(yoke_bench_hypre PUBLIC YOKE_WITH_MPI)
  target_link_libraries(yoke_bench_hypre PUBLIC yoke_bench_common ${HYPRE_LIBRARY} MPI::MPI_CXX)
  add_executable(yoke-bench-hypre hypre/main.cpp)
  target_link_libraries(yoke-bench-hypre PRIVATE yoke_bench_hypre)
  add_executable(yoke-bench-hypre-files hypre/files_main.cpp)
  target_link_libraries(yoke-bench-hypre-files PRIVATE yoke_bench_hypre)
  add_executable(yoke-bench-ams hypre/ams_main.cpp hypre/ams.cpp)
  target_link_libraries(yoke-bench-ams PRIVATE yoke_bench_hypre)
  add_executable(yoke-bench-pfmg hypre/pfmg_main.cpp)
  target_link_libraries(yoke-bench-pfmg PRIVATE yoke_bench_hypre)
else()
  message(STATUS "No yoke-bench-hypre: it needs YOKE_MPI and hypre (Debian: libhypre-dev)")
endif()
