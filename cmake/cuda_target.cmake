# Defines tenet::cuda where the project has enabled the CUDA language. The installed package shares this file.
if(CMAKE_CUDA_COMPILER_LOADED AND NOT TARGET tenet::cuda)
  find_package(CUDAToolkit 13.0 REQUIRED GLOBAL)
  add_library(tenet::cuda INTERFACE IMPORTED GLOBAL)
  target_link_libraries(tenet::cuda INTERFACE tenet::tenet CUDA::cublas
    $<TARGET_NAME_IF_EXISTS:CUDA::cusolver> $<TARGET_NAME_IF_EXISTS:CUDA::cufft>)
  # The operations of a Fixed are constexpr, which with this flag lets a kernel call them.
  target_compile_options(tenet::cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  # CMake before 3.25.2 ignores a request for CUDA C++20.
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    target_compile_options(tenet::cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  else()
    target_compile_features(tenet::cuda INTERFACE cuda_std_20)
  endif()
endif()
