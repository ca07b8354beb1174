# Builds the programs of a release, which `run` has unpacked into RELEASE, against today's library.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES CXX)
enable_testing()

# With the default preset's settings, tenet::compiled comes from the compiler's cache.
set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(TENET_COMPILED_FOR native CACHE STRING "")
foreach(option COMPILED FFT IO LINALG)
  set(TENET_${option} ON)
endforeach()
include(../../cmake/develop.cmake)
add_subdirectory(../.. tenet)
target_compile_options(tenet_strict INTERFACE -O0)

# The release's own CMake files build its examples and say what they must print.
set(BUILD_TESTING ON)
set(has_science ON)
set(PROJECT_SOURCE_DIR ${RELEASE})
add_subdirectory(${RELEASE}/examples examples)
add_executable(checkpoint checkpoint.cpp)
target_link_libraries(checkpoint PRIVATE tenet_strict tenet::io)
tenet_use_compiled(checkpoint)
add_test(NAME checkpoint COMMAND checkpoint resume ${CMAKE_CURRENT_SOURCE_DIR}/checkpoint.safetensors)

file(GLOB sources CONFIGURE_DEPENDS ${RELEASE}/tests/api/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(api_${name} ${source})
  target_link_libraries(api_${name} PRIVATE tenet_strict tenet::fft tenet::io tenet::linalg)
  tenet_use_compiled(api_${name})
  add_test(NAME api/${name} COMMAND api_${name})
endforeach()
