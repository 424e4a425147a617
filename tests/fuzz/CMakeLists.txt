foreach(folder core expr io)
  target_compile_options(yoke_${folder} PRIVATE -fsanitize=fuzzer-no-link -O1)
endforeach()

function(yoke_add_fuzzer name folder)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE yoke_${folder} yoke_core)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endfunction()

yoke_add_fuzzer(files_fuzzer io)
yoke_add_fuzzer(formula_fuzzer expr)
