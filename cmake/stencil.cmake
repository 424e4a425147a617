# Generated solvers are made of these sources, so Yoke carries them as text.
set(stencil_folder ${PROJECT_SOURCE_DIR}/src/yoke/stencil)
file(GLOB fixed_files CONFIGURE_DEPENDS ${stencil_folder}/runtime/* ${stencil_folder}/target/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fixed_files})
set(entries "")
foreach(file IN LISTS fixed_files)
  file(READ ${file} text)
  file(RELATIVE_PATH name ${stencil_folder} ${file})
  string(APPEND entries "{\"${name}\", R\"fixed(${text})fixed\"},\n")
endforeach()
file(CONFIGURE OUTPUT stencil_fixed_files.cpp @ONLY CONTENT "#include \"yoke/stencil/fixed_files.hpp\"
std::span<const yoke::stencil::FixedFile> yoke::stencil::fixed_files() {
static constexpr FixedFile files[] = {\n@entries@};\nreturn files;\n}\n")
target_sources(yoke_stencil PRIVATE ${PROJECT_BINARY_DIR}/stencil_fixed_files.cpp)
target_link_libraries(yoke_stencil PUBLIC ${CMAKE_DL_LIBS})

if(YOKE_CUDA)
  set_property(SOURCE ${stencil_folder}/compilers.cpp PROPERTY COMPILE_DEFINITIONS
    YOKE_NVRTC_NAME="libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}"
    YOKE_NVRTC_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
endif()
