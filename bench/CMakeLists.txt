# The CPU benchmark. It is a project of its own, so that only bench/run needs the peers.
cmake_minimum_required(VERSION 3.25)
project(tenet_bench LANGUAGES CXX)

set(PEERS_PREFIX "" CACHE PATH "The prefix made from peers.yml")
set(XTENSOR_PREFIX "" CACHE PATH "The prefix made from xtensor.yml")

set(BENCH_ARCH native CACHE STRING "The -march of all that is compiled here")

set(TENET_FFT ON)
add_subdirectory(.. tenet)

find_package(Threads REQUIRED)
find_package(benchmark REQUIRED HINTS ${PEERS_PREFIX})
find_package(Eigen3 REQUIRED NO_MODULE HINTS ${PEERS_PREFIX})
# Torch's own CMake package also wants protobuf's and others', which ATen does not need.
find_path(ATEN_INCLUDE_DIR ATen/ATen.h HINTS ${PEERS_PREFIX}/include REQUIRED)
find_library(TORCH_CPU_LIBRARY torch_cpu HINTS ${PEERS_PREFIX}/lib REQUIRED)
find_library(C10_LIBRARY c10 HINTS ${PEERS_PREFIX}/lib REQUIRED)
find_package(OpenMP REQUIRED)
set(Python_ROOT_DIR ${PEERS_PREFIX})
find_package(Python REQUIRED COMPONENTS Interpreter Development.Embed)
# tenet, NumPy and libtorch all get this one.
find_library(PEERS_LAPACK lapack PATHS ${PEERS_PREFIX}/lib NO_DEFAULT_PATH REQUIRED)
find_path(XTENSOR_INCLUDE_DIR xtensor/containers/xtensor.hpp HINTS ${XTENSOR_PREFIX}/include REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
add_compile_options(-O3 -march=${BENCH_ARCH} -Wall -Wextra)
add_compile_definitions(NDEBUG)
include_directories(${PROJECT_SOURCE_DIR})

add_library(bench_harness OBJECT harness/agreement.cpp harness/footprint.cpp harness/inputs.cpp
  harness/race.cpp harness/tables.cpp)
target_link_libraries(bench_harness PUBLIC benchmark::benchmark)

add_library(bench_hand OBJECT versus/hand.cpp)
target_link_libraries(bench_hand PRIVATE tenet::dependencies)

add_library(bench_tenet OBJECT versus/tenet.cpp ops/sweeps/tenet_layouts.cpp
  ops/sweeps/tenet_gradients_and_sparse.cpp)
target_link_libraries(bench_tenet PRIVATE tenet::tenet)

add_library(bench_models OBJECT models/tenet.cpp models/tenet_steps.cpp)
target_link_libraries(bench_models PRIVATE tenet::tenet)

add_library(bench_overheads OBJECT overheads/any_tensor.cpp overheads/jacobians.cpp overheads/plain_loops.cpp
  overheads/small_weights.cpp overheads/static_shapes.cpp)
target_link_libraries(bench_overheads PRIVATE tenet::tenet)

add_library(bench_fixed OBJECT ops/fixed/tenet_bulk.cpp ops/fixed/tenet_fixed.cpp)
target_link_libraries(bench_fixed PRIVATE tenet::tenet)

add_library(bench_science OBJECT ops/science/tenet.cpp)
target_link_libraries(bench_science PRIVATE tenet::fft ${PEERS_LAPACK} ${CMAKE_DL_LIBS})

add_library(bench_numpy OBJECT ops/science/numpy.cpp)
target_compile_definitions(bench_numpy PRIVATE PYTHON_HOME="${PEERS_PREFIX}")
target_link_libraries(bench_numpy PRIVATE Python::Python)

add_library(bench_libtorch OBJECT versus/libtorch.cpp ops/sweeps/libtorch.cpp models/libtorch.cpp)
target_include_directories(bench_libtorch SYSTEM PRIVATE ${ATEN_INCLUDE_DIR})
target_link_libraries(bench_libtorch PRIVATE ${TORCH_CPU_LIBRARY} ${C10_LIBRARY})

add_library(bench_eigen OBJECT versus/eigen.cpp ops/fixed/eigen.cpp)
target_link_libraries(bench_eigen PRIVATE Eigen3::Eigen Threads::Threads TBB::tbb)

# OpenMP changes Eigen's inline functions, so this is kept apart as xtensor is.
add_library(bench_eigen_sparse SHARED ops/science/eigen.cpp)
set_target_properties(bench_eigen_sparse PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(bench_eigen_sparse PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)

# Hidden symbols in a shared library keep the linker from merging xtensor's xsimd with tenet's newer one. Its include
# directory comes first, because the newer one lies beside TBB's headers.
add_library(bench_xtensor SHARED versus/xtensor.cpp)
set_target_properties(bench_xtensor PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(bench_xtensor SYSTEM BEFORE PRIVATE ${XTENSOR_INCLUDE_DIR})
target_link_libraries(bench_xtensor PRIVATE TBB::tbb)

# g++ 12.2 takes the undefined registers in its own AVX-512 intrinsics for uninitialised variables.
foreach(target bench_hand bench_eigen bench_eigen_sparse bench_xtensor)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-w>)
endforeach()

add_executable(bench main.cpp)
set_target_properties(bench bench_eigen_sparse PROPERTIES BUILD_RPATH ${PEERS_PREFIX}/lib)
target_link_libraries(bench PRIVATE
  bench_harness bench_hand bench_tenet bench_overheads bench_fixed bench_libtorch bench_eigen bench_xtensor
  bench_models bench_science bench_numpy bench_eigen_sparse tenet::dependencies)

# Each table in ops/every_op/ is compiled once for each library.
target_sources(bench PRIVATE ops/every_op/operands.cpp)
file(GLOB families CONFIGURE_DEPENDS ops/every_op/*.inc)
foreach(table IN LISTS families)
  cmake_path(GET table STEM family)
  foreach(side tenet libtorch)
    add_library(bench_${family}_${side} OBJECT ops/every_op/${side}.cpp)
    target_compile_definitions(bench_${family}_${side} PRIVATE FAMILY=${family})
    target_link_libraries(bench PRIVATE bench_${family}_${side})
  endforeach()
  target_link_libraries(bench_${family}_tenet PRIVATE tenet::fft)
  target_include_directories(bench_${family}_libtorch SYSTEM PRIVATE ${ATEN_INCLUDE_DIR})
endforeach()
