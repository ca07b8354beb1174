# Built as the manual tells users to build.
cmake_minimum_required(VERSION 3.25)
project(tenet_tokens LANGUAGES CXX)

set(TENET_IO ON)
add_subdirectory(../.. tenet)

add_executable(minilm minilm.cpp)
target_compile_options(minilm PRIVATE -O2 -march=native -Wall -Wextra)
target_link_libraries(minilm PRIVATE tenet::io)
