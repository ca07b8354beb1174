# A project of its own, which uses tenet as yours would.
cmake_minimum_required(VERSION 3.25)
project(tenet_example LANGUAGES CXX)

set(TENET_IO ON)
add_subdirectory(../.. tenet)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# Without NOMINSIZE, nanobind compiles with -Os, which does not inline the kernels' helpers.
nanobind_add_module(tenet_example NOMINSIZE NB_SUPPRESS_WARNINGS tenet_example.cpp)
target_link_libraries(tenet_example PRIVATE tenet::io)
target_compile_options(tenet_example PRIVATE -march=native)
