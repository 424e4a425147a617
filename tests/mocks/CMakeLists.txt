# Stand-ins for what only other machines have. tests/cli finds them beside the program.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(fake_control_group MODULE fake_control_group.cpp)
target_link_libraries(fake_control_group PRIVATE yoke_checks ${CMAKE_DL_LIBS})

add_library(fake_cudss SHARED fake_cudss.cpp)
target_link_libraries(fake_cudss PRIVATE yoke_common)
set_target_properties(fake_cudss PROPERTIES OUTPUT_NAME cudss SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake_cudss)
add_dependencies(direct_tests fake_cudss)
target_compile_definitions(direct_tests PRIVATE FAKE_CUDSS_DIR="${PROJECT_BINARY_DIR}/fake_cudss")
target_include_directories(direct_tests SYSTEM PRIVATE ${MUMPS_INCLUDE_DIR})

if(YOKE_CUDA)
  # Its functions come before those of CUDA's static runtime, and so take their place.
  add_library(fake_cuda OBJECT fake_cuda.cpp)
  target_link_libraries(fake_cuda PUBLIC yoke_common)
  target_link_options(fake_cuda INTERFACE LINKER:--allow-multiple-definition)
  target_link_libraries(fake_gpu_tests PRIVATE fake_cuda)

  add_executable(yoke_with_fake_cuda $<TARGET_OBJECTS:yoke_program>)
  add_dependencies(yoke_with_fake_cuda yoke_program)
  target_link_libraries(yoke_with_fake_cuda PRIVATE fake_cuda yoke_internal)
endif()
