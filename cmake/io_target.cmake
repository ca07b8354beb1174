# Defines tenet::io. The installed package shares this file.

# Versions of dlpack.h before 1.0 lack the versioned struct, and their CMake packages do not tell them apart.
function(tenet_is_dlpack_1 result folder)
  file(STRINGS ${folder}/dlpack/dlpack.h version REGEX "define DLPACK_MAJOR_VERSION 1")
  if(NOT version)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Sets TENET_DLPACK_DIR and defines libzip::zip, as far as they are installed. The arguments go to find_path.
function(tenet_find_io_libraries)
  find_path(TENET_DLPACK_DIR dlpack/dlpack.h VALIDATOR tenet_is_dlpack_1 ${ARGN})
  # Debian's CMake package for libzip is a fatal error unless libzip's programs are installed too.
  find_path(TENET_ZIP_DIR zip.h)
  find_library(TENET_ZIP_LIBRARY zip)
  if(TENET_ZIP_DIR AND TENET_ZIP_LIBRARY AND NOT TARGET libzip::zip)
    add_library(libzip::zip UNKNOWN IMPORTED GLOBAL)
    set_target_properties(libzip::zip PROPERTIES
      IMPORTED_LOCATION ${TENET_ZIP_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${TENET_ZIP_DIR})
  endif()
endfunction()

function(tenet_add_io_target)
  if(NOT TARGET tenet::io)
    add_library(tenet::io INTERFACE IMPORTED GLOBAL)
    target_include_directories(tenet::io INTERFACE ${TENET_DLPACK_DIR})
    target_link_libraries(tenet::io INTERFACE tenet::tenet libzip::zip nlohmann_json::nlohmann_json)
  endif()
endfunction()
