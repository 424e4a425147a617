# Chooses what nvcc compiles for. Compute capabilities are numbers such as 90.

# Sets `result` to the capabilities that `nvcc` compiles for.
function(yoke_capabilities_of_nvcc result nvcc)
  execute_process(COMMAND ${nvcc} --list-gpu-arch OUTPUT_VARIABLE names COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" known "${names}")
  list(SORT known COMPARE NATURAL)
  set(${result} ${known} PARENT_SCOPE)
endfunction()

# Each architecture is one more pass of nvcc, so this is for the GPUs present. With none that nvcc
# can serve, as on a login node, it is for the H100, with PTX that any GPU since Turing can run.
function(yoke_architectures_of_machine result nvcc)
  yoke_capabilities_of_nvcc(known ${nvcc})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE answer RESULT_VARIABLE no_gpu ERROR_QUIET)
  set(present "")
  if(NOT no_gpu)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" present "${answer}")
    list(TRANSFORM present REPLACE "\\." "")
    list(REMOVE_DUPLICATES present)
  endif()

  set(architectures "")
  foreach(gpu IN LISTS present)
    set(nearest "")
    foreach(capability IN LISTS known)
      if(capability LESS_EQUAL gpu)
        set(nearest ${capability})
      endif()
    endforeach()
    if(NOT nearest)
      message(WARNING "${nvcc} is too new for the GPU sm_${gpu}, so Yoke will not use that GPU. "
        "An older CUDA toolkit may serve it.")
    elseif(nearest EQUAL gpu)
      list(APPEND architectures ${gpu})
    else()
      message(NOTICE "${nvcc} does not know the GPU sm_${gpu}, so the driver will compile PTX for it.")
      list(APPEND architectures ${nearest}-virtual)
    endif()
  endforeach()
  if(NOT architectures)
    set(architectures 90-real 75-virtual)
  endif()
  list(REMOVE_DUPLICATES architectures)
  set(${result} ${architectures} PARENT_SCOPE)
endfunction()

# Machine code runs on the later GPUs of its major version, so one for each serves from Turing to
# Blackwell. Hopper's PTX serves those that come after, and those that `nvcc` does not know.
function(yoke_common_architectures result nvcc)
  yoke_capabilities_of_nvcc(known ${nvcc})
  set(architectures 75-real 80-real 90)
  foreach(capability 100 120)
    if(capability IN_LIST known)
      list(APPEND architectures ${capability}-real)
    endif()
  endforeach()
  set(${result} ${architectures} PARENT_SCOPE)
endfunction()
