# Builds the programs of a release, which `run` has unpacked into RELEASE, against today's library.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES CXX)
enable_testing()

set(TENET_IO ON)
add_subdirectory(../.. tenet)

# The release's own CMake file builds its examples and says what they must print. It looks for these two names.
add_library(tenet_strict ALIAS tenet)
set(PROJECT_SOURCE_DIR ${RELEASE})
add_subdirectory(${RELEASE}/examples examples)

file(GLOB sources ${RELEASE}/tests/api/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(api_${name} ${source})
  target_link_libraries(api_${name} PRIVATE tenet::io)
  add_test(NAME api/${name} COMMAND api_${name})
endforeach()
