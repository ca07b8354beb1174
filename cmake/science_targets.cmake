# Defines tenet::linalg and tenet::fft, if their libraries are found. The installed package shares this file.
# The arguments of both functions go to the search, as QUIET or REQUIRED do.

# Any LAPACK with 32-bit integers will do; BLA_VENDOR chooses among several.
function(tenet_add_linalg_target)
  if(TARGET tenet::linalg)
    return()
  endif()
  set(BLA_SIZEOF_INTEGER 4)
  find_package(LAPACK ${ARGN})
  if(LAPACK_FOUND)
    add_library(tenet::linalg INTERFACE IMPORTED GLOBAL)
    target_link_libraries(tenet::linalg INTERFACE tenet::tenet ${LAPACK_LINKER_FLAGS} ${LAPACK_LIBRARIES} ${CMAKE_DL_LIBS})
  endif()
endfunction()

# A tenet that is being built fetches the header if it must.
function(tenet_add_fft_target)
  if(TARGET tenet::fft)
    return()
  endif()
  find_path(TENET_POCKETFFT_DIR pocketfft_hdronly.h HINTS ${tenet_include_dir})
  if(NOT TENET_POCKETFFT_DIR AND "REQUIRED" IN_LIST ARGN)
    tenet_fetch(pocketfft mreineck/pocketfft 33ae5dc94c9cdc7f1c78346504a85de87cadaa12)
    set(TENET_POCKETFFT_DIR ${pocketfft_SOURCE_DIR})
    set(pocketfft_SOURCE_DIR ${pocketfft_SOURCE_DIR} PARENT_SCOPE)
  endif()
  if(TENET_POCKETFFT_DIR)
    add_library(tenet::fft INTERFACE IMPORTED GLOBAL)
    target_include_directories(tenet::fft INTERFACE ${TENET_POCKETFFT_DIR})
    target_link_libraries(tenet::fft INTERFACE tenet::tenet)
  endif()
endfunction()
