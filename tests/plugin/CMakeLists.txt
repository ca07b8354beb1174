set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-O0)

add_library(test_plugin_library MODULE library.cpp)
target_link_libraries(test_plugin_library PRIVATE tenet_strict)

add_executable(test_plugin main.cpp)
target_link_libraries(test_plugin PRIVATE tenet_strict Catch2::Catch2WithMain ${CMAKE_DL_LIBS})
target_compile_definitions(test_plugin PRIVATE PLUGIN="$<TARGET_FILE:test_plugin_library>")
add_dependencies(test_plugin test_plugin_library)
add_test(NAME plugin COMMAND test_plugin)
set_tests_properties(plugin PROPERTIES LABELS plugin)
