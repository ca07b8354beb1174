# Installs the headers under one versioned folder, and a package that works wherever the prefix is moved.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/tenet)

install(DIRECTORY include/ DESTINATION ${TENET_INSTALL_INCLUDEDIR})
# Fetched dependencies install themselves, but for Hana, dlpack and pocketfft, of which only the headers are taken.
if(hana_SOURCE_DIR)
  install(DIRECTORY ${TENET_HANA_DIR}/ DESTINATION ${TENET_INSTALL_INCLUDEDIR})
endif()
if(pocketfft_SOURCE_DIR)
  install(FILES ${pocketfft_SOURCE_DIR}/pocketfft_hdronly.h DESTINATION ${TENET_INSTALL_INCLUDEDIR})
endif()
if(dlpack_SOURCE_DIR)
  install(DIRECTORY ${TENET_DLPACK_DIR}/ DESTINATION ${TENET_INSTALL_INCLUDEDIR})
endif()

install(FILES tools/gdb/tenet_printers.py DESTINATION ${CMAKE_INSTALL_DATADIR}/tenet)
install(TARGETS tenet EXPORT tenet-targets)
install(EXPORT tenet-targets NAMESPACE tenet:: DESTINATION ${package_dir})
if(TENET_COMPILED)
  install(TARGETS tenet_compiled EXPORT tenet-compiled)
  install(EXPORT tenet-compiled NAMESPACE tenet:: DESTINATION ${package_dir})
endif()

configure_package_config_file(cmake/tenet-config.cmake.in tenet-config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS TENET_INSTALL_INCLUDEDIR)
write_basic_package_version_file(tenet-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES
  ${PROJECT_BINARY_DIR}/tenet-config.cmake ${PROJECT_BINARY_DIR}/tenet-config-version.cmake
  cmake/dependencies_target.cmake cmake/io_target.cmake cmake/cuda_target.cmake cmake/multiarch.cmake
  cmake/csv_target.cmake cmake/science_targets.cmake cmake/mpi_target.cmake
  DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME tenet-${PROJECT_VERSION})
  include(CPack)
endif()
