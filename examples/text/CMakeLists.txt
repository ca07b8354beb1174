# The patterns in a tokenizer.json are written for Oniguruma.
add_library(text_models INTERFACE)
target_include_directories(text_models INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(text_models INTERFACE tenet::io)

find_path(TENET_ONIGURUMA_DIR oniguruma.h)
find_library(TENET_ONIGURUMA_LIBRARY onig)
if(TENET_ONIGURUMA_DIR AND TENET_ONIGURUMA_LIBRARY)
  target_include_directories(text_models SYSTEM INTERFACE ${TENET_ONIGURUMA_DIR})
  target_link_libraries(text_models INTERFACE ${TENET_ONIGURUMA_LIBRARY})
else()
  tenet_fetch_project(oniguruma kkos/oniguruma v6.9.10 BUILD_TEST=OFF INSTALL_DOCUMENTATION=OFF)
  target_link_libraries(text_models INTERFACE onig)
endif()
