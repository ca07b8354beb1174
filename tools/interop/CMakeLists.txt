add_executable(tenet_convert EXCLUDE_FROM_ALL convert.cpp)
target_link_libraries(tenet_convert PRIVATE tenet_strict tenet::io)

if(TARGET tenet::eigen AND TARGET tenet::linalg)
  add_executable(tenet_solve EXCLUDE_FROM_ALL solve.cpp)
  target_compile_options(tenet_solve PRIVATE -O0)
  target_link_libraries(tenet_solve PRIVATE tenet_strict tenet::eigen tenet::io tenet::linalg)
  tenet_use_compiled(tenet_solve NO_PRECOMPILED_HEADER)
endif()
