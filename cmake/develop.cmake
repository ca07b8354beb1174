# What tenet's own examples, tests and tools are built with. None of it reaches a project that depends on tenet.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_program(TENET_CCACHE ccache)
if(TENET_CCACHE)
  # Without this setting, ccache leaves alone whatever uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${TENET_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${TENET_CCACHE})
endif()

# g++ would spend a sixth of its time collecting garbage, from the first 128 MiB on.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>--param=ggc-min-heapsize=1572864)
endif()

if(BUILD_TESTING)
  find_package(Catch2 3 QUIET GLOBAL)
  if(NOT TARGET Catch2::Catch2WithMain)
    tenet_fetch_project(catch2 catchorg/Catch2 v3.8.1)
  endif()
endif()

set(TENET_ARCH -march=native CACHE STRING "The instruction set of the examples and tests")
set(TENET_UNITY_SIZE 8 CACHE STRING "How many test files are compiled as one; 0 is all of a program's")

# Most of a small file's time goes on the headers and on the kernels that all files share.
function(tenet_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${TENET_UNITY_SIZE})
endfunction()

# The same for nvcc, which CMake leaves out. It deals the sources to so many .cu files, and so takes .cpp files too.
function(tenet_compile_together_by_nvcc target unit_count)
  set(unit 0)
  foreach(source IN LISTS ARGN)
    math(EXPR unit "${unit} % ${unit_count} + 1")
    string(APPEND includes_${unit} "#include \"${source}\"\n")
  endforeach()
  foreach(unit RANGE 1 ${unit_count})
    if(NOT DEFINED includes_${unit})
      break()
    endif()
    file(CONFIGURE OUTPUT ${target}_${unit}.cu CONTENT "${includes_${unit}}")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}_${unit}.cu)
  endforeach()
endfunction()

# What takes long to build and seldom changes. `ctest -C Thorough` runs its tests too.
add_custom_target(thorough)

add_library(tenet_strict INTERFACE)
target_link_libraries(tenet_strict INTERFACE tenet::tenet)
target_compile_options(tenet_strict INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wconversion;-Wshadow;-Werror;${TENET_ARCH}>")

# Links programs to tenet::compiled, if that is built. They share one precompiled header, unless their flags differ.
function(tenet_use_compiled)
  cmake_parse_arguments(PARSE_ARGV 0 arg NO_PRECOMPILED_HEADER "" "")
  if(NOT TENET_COMPILED)
    return()
  endif()
  foreach(target IN LISTS arg_UNPARSED_ARGUMENTS)
    target_link_libraries(${target} PRIVATE tenet::compiled)
    if(arg_NO_PRECOMPILED_HEADER)
      set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
    else()
      target_precompile_headers(${target} REUSE_FROM tenet_precompiled)
    endif()
  endforeach()
endfunction()

if(TENET_MPI)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/launch.in launch @ONLY)
endif()

if(TENET_COMPILED)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(tenet_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(tenet_precompiled PRIVATE tenet_strict tenet::compiled)
  target_compile_options(tenet_precompiled PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()
