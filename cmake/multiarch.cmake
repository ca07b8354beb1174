# Defines tenet_multiarch. The installed package shares this file.

# Builds a shared library again for each level of x86-64, into the glibc-hwcaps folders beside it, where glibc's loader
# looks for the widest that the processor has. The copies are installed wherever the library is. On other systems this
# does nothing.
function(tenet_multiarch target)
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "SHARED_LIBRARY")
    message(FATAL_ERROR "tenet_multiarch: ${target} must be a SHARED library, since only the loader's search chooses")
  endif()
  # Whatever links the library must find what TBB needs, though the library may link tenet privately.
  target_link_directories(${target} INTERFACE $<BUILD_INTERFACE:$<TARGET_FILE_DIR:TBB::tbb>>)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # Later commands may still add sources and flags.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL tenet_add_arch_copies ${target})")
  endif()
endfunction()

function(tenet_add_arch_copies target)
  get_target_property(source_dir ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(TRANSFORM sources PREPEND "${source_dir}/" REGEX "^[^/$]")
  string(MAKE_C_IDENTIFIER ${target}_EXPORTS export_macro)

  foreach(level x86-64-v2 x86-64-v3 x86-64-v4)
    set(copy ${target}_${level})
    add_library(${copy} SHARED ${sources})
    set_target_properties(${copy} PROPERTIES OUTPUT_NAME ${target} DEFINE_SYMBOL ${export_macro} EXCLUDE_FROM_ALL ON)
    foreach(property
        BUILD_RPATH BUILD_WITH_INSTALL_RPATH COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_FLAGS COMPILE_OPTIONS
        CXX_EXTENSIONS CXX_STANDARD CXX_VISIBILITY_PRESET C_STANDARD C_VISIBILITY_PRESET DEBUG_POSTFIX DEFINE_SYMBOL
        INCLUDE_DIRECTORIES INSTALL_RPATH INSTALL_RPATH_USE_LINK_PATH INTERPROCEDURAL_OPTIMIZATION LIBRARY_OUTPUT_NAME
        LINK_DEPENDS LINK_DIRECTORIES LINK_FLAGS LINK_LIBRARIES LINK_OPTIONS MANUALLY_ADDED_DEPENDENCIES OUTPUT_NAME
        PRECOMPILE_HEADERS PREFIX SOVERSION SUFFIX UNITY_BUILD VERSION VISIBILITY_INLINES_HIDDEN)
      get_target_property(value ${target} ${property})
      if(value MATCHES "-NOTFOUND$" OR value STREQUAL "")
        continue()
      elseif(property STREQUAL "MANUALLY_ADDED_DEPENDENCIES")
        list(FILTER value EXCLUDE REGEX "^${target}_x86-64-v.$")
        foreach(dependency IN LISTS value)
          add_dependencies(${copy} ${dependency})
        endforeach()
      else()
        if(property MATCHES "RPATH$")
          string(REGEX REPLACE "\\$(ORIGIN|{ORIGIN})" "$ORIGIN/../.." value "${value}")
        endif()
        set_property(TARGET ${copy} PROPERTY ${property} "${value}")
      endif()
    endforeach()
    target_compile_options(${copy} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:-march=${level}>")
    set_property(TARGET ${copy} PROPERTY LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:${target}>/glibc-hwcaps/${level}")
    add_dependencies(${target} ${copy})
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
      CALL tenet_install_arch_copy ${target} ${level})")
  endforeach()
endfunction()

# This comes after the project's own rules, so the manifest says where the library went.
function(tenet_install_arch_copy target level)
  install(CODE "
    set(tenet_beside_library lib)
    foreach(installed IN LISTS CMAKE_INSTALL_MANIFEST_FILES)
      if(installed MATCHES \"^(.*)/([^/]*)$\" AND CMAKE_MATCH_2 STREQUAL \"$<TARGET_FILE_NAME:${target}>\")
        cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE tenet_prefix)
        cmake_path(ABSOLUTE_PATH CMAKE_MATCH_1 OUTPUT_VARIABLE tenet_beside_library)
        file(RELATIVE_PATH tenet_beside_library \"\${tenet_prefix}\" \"\${tenet_beside_library}\")
        break()
      endif()
    endforeach()")
  install(TARGETS ${target}_${level} LIBRARY DESTINATION "\${tenet_beside_library}/glibc-hwcaps/${level}" NAMELINK_SKIP)
endfunction()
