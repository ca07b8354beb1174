cmake_minimum_required(VERSION 3.25)
file(STRINGS include/tenet/version.hpp version REGEX "^#define TENET_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(tenet VERSION ${version} LANGUAGES CXX DESCRIPTION "Fused, checked tensors for C++20")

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

# A plugin that is loaded at run time shares the program's generator, cache and settings only if the program exports them.
target_link_options(tenet INTERFACE "$<$<PLATFORM_ID:Linux>:LINKER:--export-dynamic-symbol=*5tenet6detail7process*>")

if(TENET_IO OR TENET_DEVELOP)
  include(cmake/io_dependencies.cmake)
endif()
include(cmake/cuda_target.cmake)
include(cmake/multiarch.cmake)

if(TENET_INSTALL)
  include(cmake/install.cmake)
endif()

if(TENET_DEVELOP)
  # As a subproject, tenet must not create the option for its parent.
  if(NOT DEFINED BUILD_TESTING)
    set(BUILD_TESTING ON)
  endif()
  include(cmake/develop.cmake)
  if(BUILD_TESTING)
    enable_testing()
  endif()
  add_subdirectory(examples)
  if(BUILD_TESTING)
    add_subdirectory(tests)
  endif()
  add_subdirectory(tools/conformance)
  add_subdirectory(tools/interop)
  if(TENET_CUDA)
    add_subdirectory(bench/gpu)
  endif()
endif()
