# A user's project, which wants only the core. `run` copies it out of the checkout, with the k-means example.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
include(../get_tenet.cmake)

get_target_property(options tenet::tenet INTERFACE_COMPILE_OPTIONS)
if(options OR CMAKE_CXX_FLAGS OR TARGET test_core OR TARGET example_kmeans OR TARGET tenet::io)
  message(FATAL_ERROR "as a dependency, tenet must set no flags and bring nothing but its core")
endif()

add_executable(kmeans source/main.cpp)
target_link_libraries(kmeans PRIVATE tenet::tenet)
target_compile_definitions(kmeans PRIVATE EXAMPLE_DATA="${PROJECT_SOURCE_DIR}/data")
