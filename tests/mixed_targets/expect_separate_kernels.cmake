# Of a function that both objects define, the linker keeps one copy. So no such function may be a kernel, or call one
# that was built for a particular instruction set.
execute_process(COMMAND ${NM} --defined-only ${BASELINE} OUTPUT_VARIABLE baseline COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${NM} --defined-only ${WIDE} OUTPUT_VARIABLE wide COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${OBJDUMP} -r ${WIDE} OUTPUT_VARIABLE relocations COMMAND_ERROR_IS_FATAL ANY)
if(NOT baseline MATCHES "4sse2" OR NOT wide MATCHES "4avx2")
  message(FATAL_ERROR "the objects' symbols do not name their instruction sets")
endif()

string(REGEX MATCHALL " W [^\n]*(7Kernels|4lane|5xsimd)[^\n]*" suspects "${wide}")
list(TRANSFORM suspects REPLACE "^ W " "")

# An inline function has a section of its own, whose relocations name all that it calls.
string(REGEX REPLACE "[][]" "" relocations "${relocations}")
string(REPLACE "RELOCATION RECORDS FOR " ";" sections "${relocations}")
foreach(section IN LISTS sections)
  if(section MATCHES "^\\.text\\.(_Z[^:]+):.*4avx2")
    list(APPEND suspects ${CMAKE_MATCH_1})
  endif()
endforeach()

foreach(symbol IN LISTS suspects)
  string(FIND "${baseline}" " W ${symbol}\n" found)
  if(found GREATER -1)
    message(SEND_ERROR "both objects define ${symbol}")
  endif()
endforeach()
