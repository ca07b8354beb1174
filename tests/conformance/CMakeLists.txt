# Reading and comparing never touch tenet, so a fault in the library cannot hide itself.
add_library(tenet_corpus STATIC EXCLUDE_FROM_ALL corpus/json.cpp corpus/raw_tensor.cpp corpus/compare.cpp)
tenet_compile_together(tenet_corpus)
target_compile_features(tenet_corpus PUBLIC cxx_std_20)
target_link_libraries(tenet_corpus PUBLIC nlohmann_json::nlohmann_json)

# The runner instantiates every op in every dtype and runs each on a few elements, so compile time is all that counts.
set(TENET_CONFORMANCE_OPTIMIZATION -O0 CACHE STRING "The optimisation flag for the conformance runner's host code")
file(GLOB sources CONFIGURE_DEPENDS *.cpp ops/*.cpp)
if(has_science)
  set(science tenet::linalg tenet::fft)
else()
  list(FILTER sources EXCLUDE REGEX "/(solvers|transforms)\\.cpp$")
endif()

add_executable(tenet_conformance EXCLUDE_FROM_ALL ${sources})
tenet_compile_together(tenet_conformance)
target_link_libraries(tenet_conformance PRIVATE tenet_corpus tenet::tenet ${science})
target_compile_options(tenet_conformance PRIVATE ${TENET_CONFORMANCE_OPTIMIZATION} -g0)

if(NOT CMAKE_CUDA_COMPILER_LOADED)
  return()
endif()

function(add_cuda_runner target unit_count)
  add_executable(${target} EXCLUDE_FROM_ALL)
  tenet_compile_together_by_nvcc(${target} ${unit_count} ${sources})
  target_link_libraries(${target} PRIVATE tenet_corpus tenet::cuda ${science})
  target_compile_options(${target} PRIVATE -Xcompiler=${TENET_CONFORMANCE_OPTIMIZATION})
endfunction()

add_cuda_runner(tenet_conformance_cuda 16)
add_cuda_runner(tenet_conformance_sample 2)
target_compile_options(tenet_conformance_sample PRIVATE "--pre-include=${CMAKE_CURRENT_SOURCE_DIR}/few_dtypes.hpp" --Ofast-compile=max)
