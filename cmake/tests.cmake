find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

get_filename_component(default_data_dir ${PROJECT_SOURCE_DIR}/../shared/data ABSOLUTE)
set(YOKE_DATA_DIR ${default_data_dir} CACHE PATH "Folder with the test matrices")

add_library(yoke_test_common INTERFACE)
target_include_directories(yoke_test_common INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(yoke_test_common INTERFACE YOKE_DATA_DIR="${YOKE_DATA_DIR}")
target_link_libraries(yoke_test_common INTERFACE
  yoke_common GTest::gtest_main GTest::gmock rapidcheck rapidcheck_gtest)

if(YOKE_MPI)
  target_compile_definitions(yoke_test_common INTERFACE YOKE_TESTS_WITH_MPI)
endif()

set(numerical_libraries yoke_internal)
yoke_sources_in(support_sources ${PROJECT_SOURCE_DIR}/tests/support)
if(support_sources)
  add_library(yoke_test_support OBJECT ${support_sources})
  target_link_libraries(yoke_test_support PUBLIC yoke_test_common)
  list(PREPEND numerical_libraries yoke_test_support)
endif()

set(private_cache YOKE_CACHE_DIR=${PROJECT_BINARY_DIR}/test_cache)

# Each folder of tests is one program, <folder>_tests.
yoke_folders_with(folders ${PROJECT_SOURCE_DIR}/tests *_test.cpp)
if(NOT YOKE_MPI)
  list(REMOVE_ITEM folders ranks)
endif()
foreach(folder IN LISTS folders)
  yoke_sources_in(sources ${PROJECT_SOURCE_DIR}/tests/${folder})
  add_executable(${folder}_tests ${sources})
  if(folder MATCHES "^(core|io)$")
    target_link_libraries(${folder}_tests PRIVATE yoke_${folder} yoke_core)
  else()
    target_link_libraries(${folder}_tests PRIVATE ${numerical_libraries})
  endif()
  target_link_libraries(${folder}_tests PRIVATE yoke_test_common)
  if(NOT folder STREQUAL ranks)
    add_test(NAME ${folder}_tests COMMAND ${folder}_tests)
    set_tests_properties(${folder}_tests PROPERTIES ENVIRONMENT "${private_cache}")
  endif()
endforeach()

if(YOKE_MPI)
  file(STRINGS ${PROJECT_SOURCE_DIR}/tests/ranks/launcher.env launcher_variables REGEX "^[A-Z]")
  foreach(count RANGE 1 4)
    add_test(NAME ranks_tests_${count} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${count}
      ${MPIEXEC_PREFLAGS} $<TARGET_FILE:ranks_tests> ${MPIEXEC_POSTFLAGS})
    set_tests_properties(ranks_tests_${count} PROPERTIES PROCESSORS ${count} TIMEOUT 600
      ENVIRONMENT "${launcher_variables};${private_cache};YOKE_EXPECTED_RANKS=${count}")
  endforeach()
endif()
