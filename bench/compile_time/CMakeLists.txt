# The programs that `run` measures with tenet::compiled, built as a user's project would build them.
cmake_minimum_required(VERSION 3.25)
project(tenet_compile_time LANGUAGES CXX)

set(TENET_IO ON)
set(TENET_COMPILED ON)
set(TENET_COMPILED_FOR native CACHE STRING "")
add_subdirectory(../.. tenet)
find_package(benchmark REQUIRED HINTS ${PEERS_PREFIX})
find_package(Eigen3 REQUIRED NO_MODULE HINTS ${PEERS_PREFIX})

foreach(program model tenet)
  add_library(rebuilt_${program} OBJECT ${program}.cpp)
  target_link_libraries(rebuilt_${program} PRIVATE tenet::compiled tenet::io)
  target_compile_options(rebuilt_${program} PRIVATE -O2 -march=native)
endforeach()

add_executable(unoptimised unoptimised.cpp)
target_link_libraries(unoptimised PRIVATE tenet::compiled Eigen3::Eigen benchmark::benchmark_main)
target_compile_options(unoptimised PRIVATE -O0 -march=native)
