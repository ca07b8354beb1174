# Fetches a dependency without letting it change the build that tenet is part of.
include(FetchContent)

# Downloads a tag or a commit, and sets NAME_SOURCE_DIR. Nothing of it is run.
function(tenet_fetch name repository tag)
  FetchContent_Declare(${name} URL https://github.com/${repository}/archive/${tag}.tar.gz
    DOWNLOAD_EXTRACT_TIMESTAMP ON SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

# Also adds its project, with the options that follow as NAME=VALUE. It is installed only along with tenet.
function(tenet_fetch_project name repository tag)
  tenet_fetch(${name} ${repository} ${tag})
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)

  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  foreach(option IN LISTS ARGN)
    string(REPLACE = ";" option ${option})
    set(${option})
  endforeach()
  if(NOT TENET_INSTALL)
    set(exclusion EXCLUDE_FROM_ALL)
  endif()

  get_cmake_property(earlier_entries CACHE_VARIABLES)
  set(earlier_build_type "$CACHE{CMAKE_BUILD_TYPE}")
  FetchContent_GetProperties(${name} BINARY_DIR binary_dir)
  add_subdirectory(${${name}_SOURCE_DIR} ${binary_dir} ${exclusion} SYSTEM)

  # oneTBB forces a build type, and libzip leaves options with names that any project may use.
  if("CMAKE_BUILD_TYPE" IN_LIST earlier_entries)
    set_property(CACHE CMAKE_BUILD_TYPE PROPERTY VALUE "${earlier_build_type}")
  endif()
  get_cmake_property(new_entries CACHE_VARIABLES)
  list(REMOVE_ITEM new_entries ${earlier_entries})
  list(FILTER new_entries INCLUDE REGEX "^(BUILD_|ENABLE_|CMAKE_BUILD_TYPE$)")
  foreach(entry IN LISTS new_entries)
    unset(${entry} CACHE)
  endforeach()
endfunction()
