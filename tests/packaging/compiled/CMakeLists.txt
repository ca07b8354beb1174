# A user's project on an installed tenet::compiled, with one program for each of some processors.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
find_package(tenet REQUIRED COMPONENTS compiled)

# The library has no drivers for Nehalem, so that program compiles its own.
foreach(processor x86-64 nehalem haswell)
  add_executable(${processor} main.cpp)
  target_link_libraries(${processor} PRIVATE tenet::compiled)
  target_compile_options(${processor} PRIVATE -march=${processor})
endforeach()

file(CONFIGURE OUTPUT late.cpp CONTENT "#define TENET_STRICT_PROMOTION\n#include <tenet/tenet.hpp>\n")
add_library(late OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/late.cpp)
target_link_libraries(late PRIVATE tenet::compiled)
