# Finds or fetches what tenet::io needs beyond the core.
include(${CMAKE_CURRENT_LIST_DIR}/io_target.cmake)
tenet_find_io_libraries()

if(NOT TENET_DLPACK_DIR)
  tenet_fetch(dlpack dmlc/dlpack v1.3)
  set(TENET_DLPACK_DIR ${dlpack_SOURCE_DIR}/include)
endif()

if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.11 QUIET GLOBAL)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  tenet_fetch_project(json nlohmann/json v3.12.0 JSON_Install=${TENET_INSTALL} JSON_BuildTests=OFF)
endif()

if(NOT TARGET libzip::zip)
  tenet_fetch_project(libzip nih-at/libzip v1.11.4
    BUILD_TOOLS=OFF BUILD_REGRESS=OFF BUILD_OSSFUZZ=OFF BUILD_EXAMPLES=OFF BUILD_DOC=OFF)
endif()

tenet_add_io_target()
