# Uses installed packages, and fetches a pinned release of whichever is missing.
include(FetchContent)

function(tenet_fetch name repository tag)
  FetchContent_Declare(${name} URL https://github.com/${repository}/archive/refs/tags/${tag}.tar.gz
    DOWNLOAD_EXTRACT_TIMESTAMP ON SYSTEM ${ARGN})
  FetchContent_MakeAvailable(${name})
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

# Hana needs no other part of Boost, and find_package(Boost) refuses a copy of Hana alone.
find_path(TENET_HANA_DIR boost/hana.hpp)
if(NOT TENET_HANA_DIR)
  tenet_fetch(hana boostorg/hana boost-1.91.0 SOURCE_SUBDIR include)
  set(TENET_HANA_DIR ${hana_SOURCE_DIR}/include)
endif()

if(NOT TARGET xsimd)
  find_package(xsimd 14 QUIET GLOBAL)
endif()
if(NOT TARGET xsimd)
  tenet_fetch(xsimd xtensor-stack/xsimd 14.2.0)
endif()

if(NOT TARGET TBB::tbb)
  find_package(TBB 2021 CONFIG QUIET GLOBAL)
endif()
if(NOT TARGET TBB::tbb)
  set(TBB_TEST OFF CACHE BOOL "")
  set(TBB_STRICT OFF CACHE BOOL "")
  tenet_fetch(tbb uxlfoundation/oneTBB v2022.2.0)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/dependencies_target.cmake)
