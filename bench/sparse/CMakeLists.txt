# Built as the manual tells users to build, and Eigen at its best.
cmake_minimum_required(VERSION 3.25)
project(tenet_sparse LANGUAGES CXX)

set(TENET_EIGEN ON)
set(TENET_LINALG ON)
add_subdirectory(../.. tenet)
add_compile_options(-march=native -Wall -Wextra)
add_compile_definitions(NDEBUG)

add_executable(ports ports.cpp)
target_compile_options(ports PRIVATE -O2)
target_link_libraries(ports PRIVATE tenet::eigen tenet::linalg)

add_executable(in_eigen eigen.cpp)
# g++ 12 warns thousands of times about Eigen's AVX-512 code.
target_compile_options(in_eigen PRIVATE -O3 -fopenmp -w)
target_link_options(in_eigen PRIVATE -fopenmp)
target_link_libraries(in_eigen PRIVATE tenet::eigen)
