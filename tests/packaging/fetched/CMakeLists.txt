# A user's project that has none of tenet's dependencies, and checks that fetching them leaves it as it was.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

set(TENET_IO ON)
set(TENET_CSV ON)
add_subdirectory(${TENET_SOURCE} tenet)

foreach(dependency xsimd TBB::tbb libzip::zip nlohmann_json::nlohmann_json)
  get_target_property(is_installed ${dependency} IMPORTED)
  if(is_installed)
    message(FATAL_ERROR "${dependency} was found, so fetching it is not tested")
  endif()
endforeach()

add_library(own main.cpp)
target_link_libraries(own PRIVATE tenet::csv tenet::io)
get_target_property(type own TYPE)
if(CMAKE_BUILD_TYPE OR CMAKE_CXX_FLAGS OR DEFINED BUILD_SHARED_LIBS OR DEFINED ENABLE_OPENSSL
   OR NOT type STREQUAL STATIC_LIBRARY)
  message(FATAL_ERROR "a dependency has changed this project's settings")
endif()

file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
add_executable(app ${PROJECT_BINARY_DIR}/nothing.cpp)
target_link_libraries(app PRIVATE own)
install(TARGETS app)
