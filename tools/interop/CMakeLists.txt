add_executable(tenet_convert EXCLUDE_FROM_ALL convert.cpp)
target_link_libraries(tenet_convert PRIVATE tenet_strict tenet::io)
