# Code that must not compile. Each test runs the compiler, so none of this is part of the build.
set(flags -std=c++20 -fdiagnostics-color=never
  "-I$<JOIN:$<TARGET_PROPERTY:tenet,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(brevity -DMAX_LINES=15)
  # g++ takes a precompiled header that it finds in place of a file's first include.
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tenet)
  add_test(NAME refusals/precompile COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_CXX_COMPILER} ${flags} -xc++-header ${PROJECT_SOURCE_DIR}/include/tenet/tenet.hpp -o tenet/tenet.hpp.gch)
  add_test(NAME refusals/precompile_autograd CONFIGURATIONS Thorough COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_CXX_COMPILER} ${flags} -xc++-header ${PROJECT_SOURCE_DIR}/include/tenet/autograd.hpp -o tenet/autograd.hpp.gch)
  set_tests_properties(refusals/precompile refusals/precompile_autograd PROPERTIES FIXTURES_SETUP precompiled)
  list(PREPEND flags -I${CMAKE_CURRENT_BINARY_DIR})
endif()

list(APPEND flags -fsyntax-only)

function(tenet_refusal name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FLAGS;OPTIONS")
  add_test(NAME refusals/${name} ${tier} COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} "-DFLAGS=${flags};${arg_FLAGS}"
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${source} ${brevity} ${arg_OPTIONS}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_refusal.cmake)
  set_tests_properties(refusals/${name} PROPERTIES LABELS refusals FIXTURES_REQUIRED precompiled)
endfunction()

add_test(NAME refusals/0_compiles COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_CXX_COMPILER} ${flags} -DCASE=0 ${CMAKE_CURRENT_SOURCE_DIR}/rejected.cpp)
set_tests_properties(refusals/0_compiles PROPERTIES LABELS refusals FIXTURES_REQUIRED precompiled)

foreach(name rejected rejected_layers rejected_science strict_promotion rejected_fixed rejected_derivatives broken_contract)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.cpp)
  file(STRINGS ${name}.cpp cases REGEX "^#(el)?if CASE == ")
  list(TRANSFORM cases REPLACE ".* " "")
  if(name STREQUAL "rejected_fixed")
    string(REPLACE 17 19 brevity "${brevity}")  # and one through vmap or jacobian, two more again
  elseif(name STREQUAL "rejected_derivatives")
    string(REPLACE 19 30 brevity "${brevity}")  # and one through the probing of a function
  elseif(name STREQUAL "broken_contract")
    # Only tenet's own authors see these, so they may be long. clang's trace names the op, but not the call's line.
    unset(brevity)
    if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      break()
    endif()
  endif()
  foreach(case IN LISTS cases)
    tenet_refusal(${name}_${case} ${name}.cpp OPTIONS -DCASE=${case})
  endforeach()
  # The trace through a user's fused function takes two more lines.
  string(REPLACE 15 17 brevity "${brevity}")
  # The other files take longer.
  set(tier CONFIGURATIONS Thorough)
endforeach()

unset(tier)
tenet_refusal(fast_math fast_math.cpp FLAGS -ffast-math)
