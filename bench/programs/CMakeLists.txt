# The ports of the array programs, built as the manual tells users to build.
cmake_minimum_required(VERSION 3.25)
project(tenet_programs LANGUAGES CXX)

set(TENET_FFT ON)
set(TENET_LINALG ON)
add_subdirectory(../.. tenet)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(programs ${sources})
target_compile_options(programs PRIVATE -O2 -march=native -Wall -Wextra)
target_link_libraries(programs PRIVATE tenet::fft tenet::linalg)
