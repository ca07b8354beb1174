cmake_minimum_required(VERSION 3.25)
project(tenet VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Fused, checked tensors for C++20")

option(TENET_DEVELOP "Build tenet's examples and tests" ${PROJECT_IS_TOP_LEVEL})
option(TENET_INSTALL "Add tenet's install rules" ${PROJECT_IS_TOP_LEVEL})
option(TENET_IO "Define tenet::io, which needs libzip, nlohmann_json and dlpack" ${PROJECT_IS_TOP_LEVEL})
option(TENET_CUDA "Enable the CUDA language, and with it tenet::cuda and its tests" OFF)

if(TENET_CUDA)
  enable_language(CUDA)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
set(TENET_INSTALL_INCLUDEDIR ${CMAKE_INSTALL_INCLUDEDIR}/tenet-${PROJECT_VERSION})

add_library(tenet INTERFACE)
add_library(tenet::tenet ALIAS tenet)
target_compile_features(tenet INTERFACE cxx_std_20)
target_include_directories(tenet INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${TENET_INSTALL_INCLUDEDIR}>)
target_link_libraries(tenet INTERFACE $<BUILD_INTERFACE:tenet::dependencies>)

if(TENET_IO OR TENET_DEVELOP)
  include(cmake/io_dependencies.cmake)
endif()
include(cmake/cuda_target.cmake)

if(TENET_INSTALL)
  include(cmake/install.cmake)
endif()

if(TENET_DEVELOP)
  include(cmake/develop.cmake)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(tools/conformance)
  add_subdirectory(tools/interop)
  if(TENET_CUDA)
    add_subdirectory(bench/gpu)
  endif()
endif()
