# A user's project with a program for each optional target, which links that target alone.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
enable_testing()

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 90-virtual)
  enable_language(CUDA)
endif()

set(COMPONENTS compiled csv eigen fft io linalg mpi)
include(../get_tenet.cmake)

foreach(component IN LISTS COMPONENTS)
  add_executable(${component} ${component}.cpp)
  target_link_libraries(${component} PRIVATE tenet::${component})
  add_test(NAME ${component} COMMAND ${component})
endforeach()
set_tests_properties(mpi PROPERTIES ENVIRONMENT "OMPI_MCA_pml=ob1;OMPI_MCA_btl=self")
set_tests_properties(compiled PROPERTIES PASS_REGULAR_EXPRESSION "^sse2 tensor\\(2010\\.\\)\n")

if(CMAKE_CUDA_COMPILER)
  add_executable(cuda cuda.cu)
  target_link_libraries(cuda PRIVATE tenet::cuda)
  add_test(NAME cuda COMMAND cuda)
endif()

# `run` builds these by name. The library has no drivers for Nehalem, so that program compiles its own.
foreach(processor nehalem haswell)
  add_executable(${processor} EXCLUDE_FROM_ALL compiled.cpp)
  target_link_libraries(${processor} PRIVATE tenet::compiled)
  target_compile_options(${processor} PRIVATE -march=${processor})
endforeach()

file(CONFIGURE OUTPUT late.cpp CONTENT "#define TENET_STRICT_PROMOTION\n#include <tenet/tenet.hpp>\n")
add_library(late OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/late.cpp)
target_link_libraries(late PRIVATE tenet::compiled)
