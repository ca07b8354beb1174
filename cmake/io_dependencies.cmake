# Finds or fetches what tenet::io needs beyond the core.
include(${CMAKE_CURRENT_LIST_DIR}/io_target.cmake)
tenet_find_io_libraries()

if(NOT TENET_DLPACK_DIR)
  tenet_fetch(dlpack dmlc/dlpack v1.3 SOURCE_SUBDIR include)
  set(TENET_DLPACK_DIR ${dlpack_SOURCE_DIR}/include)
endif()

if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.11 QUIET GLOBAL)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  set(JSON_Install ${TENET_INSTALL} CACHE BOOL "")
  tenet_fetch(json nlohmann/json v3.12.0)
endif()

if(NOT TARGET libzip::zip)
  block()
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
    foreach(option BUILD_TOOLS BUILD_REGRESS BUILD_OSSFUZZ BUILD_EXAMPLES BUILD_DOC)
      set(${option} OFF)
    endforeach()
    tenet_fetch(libzip nih-at/libzip v1.11.4)
  endblock()
endif()

tenet_add_io_target()
