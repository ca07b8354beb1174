# The tokenizer splits text by Unicode's classes of letters, for which it needs PCRE2.
add_library(text_models INTERFACE)
target_include_directories(text_models INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(text_models INTERFACE tenet::io)

find_path(TENET_PCRE2_DIR pcre2.h)
find_library(TENET_PCRE2_LIBRARY pcre2-8)
if(TENET_PCRE2_DIR AND TENET_PCRE2_LIBRARY)
  target_include_directories(text_models SYSTEM INTERFACE ${TENET_PCRE2_DIR})
  target_link_libraries(text_models INTERFACE ${TENET_PCRE2_LIBRARY})
else()
  tenet_fetch_project(pcre2 PCRE2Project/pcre2 pcre2-10.44 PCRE2_BUILD_TESTS=OFF PCRE2_BUILD_PCRE2GREP=OFF)
  target_link_libraries(text_models INTERFACE pcre2-8)
endif()
