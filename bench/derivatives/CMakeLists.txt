# Built as the manual tells users to build.
cmake_minimum_required(VERSION 3.25)
project(tenet_derivatives LANGUAGES CXX)

add_subdirectory(../.. tenet)

add_executable(ports ports.cpp)
target_compile_options(ports PRIVATE -O2 -march=native -Wall -Wextra)
target_link_libraries(ports PRIVATE tenet::tenet)
