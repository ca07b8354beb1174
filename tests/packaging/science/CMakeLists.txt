# A user's project that asks an installed tenet for its solvers and transforms.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

find_package(tenet REQUIRED COMPONENTS linalg fft)
add_executable(main main.cpp)
target_link_libraries(main PRIVATE tenet::linalg tenet::fft)
