# Gathers Hana, xsimd and TBB, once found, in one target. The installed package shares this file.
if(NOT TARGET tenet::dependencies)
  add_library(tenet::dependencies INTERFACE IMPORTED GLOBAL)
  target_include_directories(tenet::dependencies INTERFACE ${TENET_HANA_DIR})
  # A conda prefix's TBB needs the newer libstdc++ that lies beside it.
  target_link_directories(tenet::dependencies INTERFACE $<TARGET_FILE_DIR:TBB::tbb>)
  target_link_libraries(tenet::dependencies INTERFACE xsimd TBB::tbb)
endif()
