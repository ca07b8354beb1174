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

# Set the three cache variables to use another library that has FFTW's interface.
function(tenet_add_fft_target)
  if(TARGET tenet::fft)
    return()
  endif()
  list(REMOVE_ITEM ARGN QUIET)
  find_path(TENET_FFTW_DIR fftw3.h ${ARGN})
  find_library(TENET_FFTW_LIBRARY fftw3 ${ARGN})
  find_library(TENET_FFTWF_LIBRARY fftw3f ${ARGN})
  if(TENET_FFTW_DIR AND TENET_FFTW_LIBRARY AND TENET_FFTWF_LIBRARY)
    add_library(tenet::fft INTERFACE IMPORTED GLOBAL)
    target_include_directories(tenet::fft INTERFACE ${TENET_FFTW_DIR})
    target_link_libraries(tenet::fft INTERFACE tenet::tenet ${TENET_FFTW_LIBRARY} ${TENET_FFTWF_LIBRARY})
  endif()
endfunction()
