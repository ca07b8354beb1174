# Fails if an op in HEADERS has a derivative, but the catalogue's PROGRAM never records it. It is built unoptimised, so NM
# lists a RecordedCall for each op that it does record.
cmake_minimum_required(VERSION 3.25)

# These have tests of their own: the first three on several processes.
set(elsewhere AllReduce ReduceScatter AllGather QuantizedLinear)
# These are templates that stand for other names, or steps of other ops.
list(APPEND elsewhere Op Convolution MultiplyAdd CustomPointwise)

file(GLOB_RECURSE headers ${HEADERS}/*.hpp)
foreach(header IN LISTS headers)
  file(STRINGS ${header} lines REGEX "^(template <.*> )?struct [A-Z]| derivative\\([^;]*[;{,]|void derive\\(")
  foreach(line IN LISTS lines)
    if(line MATCHES "^(template <.*> )?struct ([A-Za-z0-9]+)")
      set(latest ${CMAKE_MATCH_2})
    elseif(line MATCHES "void derive\\(([A-Z][A-Za-z0-9]*)")
      list(APPEND ops ${CMAKE_MATCH_1})
    elseif(line MATCHES "^  [a-zA-Z].* derivative\\(")
      list(APPEND ops ${latest})
    endif()
  endforeach()
endforeach()
list(REMOVE_DUPLICATES ops)
list(REMOVE_ITEM ops ${elsewhere})

execute_process(COMMAND ${NM} ${PROGRAM} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "12RecordedCallIN[A-Za-z0-9_]+" calls "${symbols}")
list(REMOVE_DUPLICATES calls)
foreach(op IN LISTS ops)
  string(LENGTH ${op} length)
  if(NOT calls MATCHES "12RecordedCallINS[0-9]*_${length}${op}[EI]")
    list(APPEND missing ${op})
  endif()
endforeach()

list(LENGTH ops count)
if(missing OR count LESS 150)
  message(FATAL_ERROR "of ${count} ops with a derivative, these have no row in tests/properties/: ${missing}")
endif()
