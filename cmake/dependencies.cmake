# Uses installed packages, and fetches a pinned release of whichever is missing.
include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)

# Hana needs no other part of Boost, and find_package(Boost) refuses a copy of Hana alone.
find_path(TENET_HANA_DIR boost/hana.hpp)
if(NOT TENET_HANA_DIR)
  tenet_fetch(hana boostorg/hana boost-1.91.0)
  set(TENET_HANA_DIR ${hana_SOURCE_DIR}/include)
endif()

if(NOT TARGET xsimd)
  find_package(xsimd 14.2 QUIET GLOBAL)
endif()
if(NOT TARGET xsimd)
  tenet_fetch_project(xsimd xtensor-stack/xsimd 14.2.0 BUILD_TESTS=OFF BUILD_BENCHMARK=OFF BUILD_EXAMPLES=OFF)
endif()

if(NOT TARGET TBB::tbb)
  find_package(TBB 2021 CONFIG QUIET GLOBAL)
endif()
if(NOT TARGET TBB::tbb)
  tenet_fetch_project(tbb uxlfoundation/oneTBB v2022.2.0 TBB_TEST=OFF TBB_STRICT=OFF)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/dependencies_target.cmake)
