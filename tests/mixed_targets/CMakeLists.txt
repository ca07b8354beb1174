# One source, built for baseline x86-64 and for AVX2, and linked into one program in both orders.
set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
add_library(mixed_main OBJECT main.cpp)
target_compile_features(mixed_main PRIVATE cxx_std_20)

foreach(level O0 O2)
  add_library(mixed_baseline_${level} OBJECT unit.cpp)
  target_compile_options(mixed_baseline_${level} PRIVATE -${level} -march=x86-64)
  target_compile_definitions(mixed_baseline_${level} PRIVATE THIS_UNIT=baseline OTHER_UNIT=wide)
  target_link_libraries(mixed_baseline_${level} PRIVATE tenet::tenet)

  add_library(mixed_wide_${level} OBJECT unit.cpp)
  target_compile_options(mixed_wide_${level} PRIVATE -${level} -march=haswell)
  target_compile_definitions(mixed_wide_${level} PRIVATE THIS_UNIT=wide OTHER_UNIT=baseline)
  target_link_libraries(mixed_wide_${level} PRIVATE tenet::tenet)

  set(baseline $<TARGET_OBJECTS:mixed_baseline_${level}>)
  set(wide $<TARGET_OBJECTS:mixed_wide_${level}>)
  set(baseline_first ${baseline} ${wide})
  set(wide_first ${wide} ${baseline})
  foreach(order baseline_first wide_first)
    add_executable(mixed_${order}_${level} $<TARGET_OBJECTS:mixed_main> ${${order}})
    target_link_libraries(mixed_${order}_${level} PRIVATE tenet::tenet)
    add_dependencies(thorough mixed_${order}_${level})
    add_test(NAME mixed_targets/${order}_${level} CONFIGURATIONS Thorough COMMAND mixed_${order}_${level})
    set_tests_properties(mixed_targets/${order}_${level} PROPERTIES LABELS mixed_targets SKIP_RETURN_CODE 77)
  endforeach()

  add_test(NAME mixed_targets/symbols_${level} CONFIGURATIONS Thorough COMMAND ${CMAKE_COMMAND}
    -DNM=${CMAKE_NM} -DOBJDUMP=${CMAKE_OBJDUMP}
    -DBASELINE=${baseline} -DWIDE=${wide} -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_separate_kernels.cmake)
  set_tests_properties(mixed_targets/symbols_${level} PROPERTIES LABELS mixed_targets)
endforeach()
