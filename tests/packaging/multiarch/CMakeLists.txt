# A user's program, whose kernels are in a library that is built once for each instruction set.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
add_subdirectory(${TENET_SOURCE} tenet)

add_library(kernels SHARED kernels.cpp)
tenet_multiarch(kernels)
target_link_libraries(kernels PRIVATE tenet::tenet)
target_compile_definitions(kernels PRIVATE LENGTH=67)
set_target_properties(kernels PROPERTIES VERSION 1.2 SOVERSION 1 INSTALL_RPATH_USE_LINK_PATH ON)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE kernels)
set_target_properties(app PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/own")
install(TARGETS app kernels LIBRARY DESTINATION lib/own)
