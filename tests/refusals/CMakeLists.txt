# Code that must not compile. Each test runs the compiler, so none of this is part of the build.
set(flags -std=c++20 -fsyntax-only -fdiagnostics-color=never
  "-I$<JOIN:$<TARGET_PROPERTY:tenet,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(brevity -DMAX_LINES=15)
endif()

function(tenet_refusal name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FLAGS;OPTIONS")
  add_test(NAME refusals/${name} COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} "-DFLAGS=${flags};${arg_FLAGS}"
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${source} ${brevity} ${arg_OPTIONS}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_refusal.cmake)
  set_tests_properties(refusals/${name} PROPERTIES LABELS refusals)
endfunction()

add_test(NAME refusals/0_compiles COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_CXX_COMPILER} ${flags} -DCASE=0 ${CMAKE_CURRENT_SOURCE_DIR}/rejected.cpp)
set_tests_properties(refusals/0_compiles PROPERTIES LABELS refusals)

foreach(name rejected rejected_layers strict_promotion broken_contract)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.cpp)
  file(STRINGS ${name}.cpp cases REGEX "^#(el)?if CASE == ")
  list(TRANSFORM cases REPLACE ".* " "")
  if(name STREQUAL "broken_contract")  # only tenet's own authors see these
    unset(brevity)
    list(APPEND flags -ftemplate-backtrace-limit=0)
  endif()
  foreach(case IN LISTS cases)
    tenet_refusal(${name}_${case} ${name}.cpp OPTIONS -DCASE=${case})
  endforeach()
  # The trace through a user's fused function takes two more lines.
  string(REPLACE 15 17 brevity "${brevity}")
endforeach()

tenet_refusal(fast_math fast_math.cpp FLAGS -ffast-math)
