set(kernel_tests pointwise folds composed layers items statistics)
if(has_science)
  list(APPEND kernel_tests science)
  set(science tenet::linalg tenet::fft)
endif()

# The kernels on a simulated grid, which needs neither a GPU nor the toolkit. The sanitizers stand in for a device's
# faults on stray and misaligned accesses. Unoptimised, this builds and runs soonest.
add_executable(test_cuda_simulated EXCLUDE_FROM_ALL simulation/block.cpp simulation/gpu.cpp)
target_link_libraries(test_cuda_simulated PRIVATE test_support Catch2::Catch2WithMain ${science})
add_dependencies(thorough test_cuda_simulated)
tenet_compile_together(test_cuda_simulated)
tenet_use_compiled(test_cuda_simulated UNOPTIMISED)
set(sanitizers -fsanitize=address,alignment -fno-sanitize-recover=all)
target_compile_options(test_cuda_simulated PRIVATE -O0 ${sanitizers})
target_link_options(test_cuda_simulated PRIVATE ${sanitizers})
foreach(name IN LISTS kernel_tests)
  target_sources(test_cuda_simulated PRIVATE kernels/${name}.cpp)
  add_test(NAME cuda/simulated/${name} CONFIGURATIONS Thorough COMMAND test_cuda_simulated --filenames-as-tags "[#${name}]")
  set_tests_properties(cuda/simulated/${name} PROPERTIES LABELS simulated TIMEOUT 300)
endforeach()

# One source, built by nvcc and by the host's compiler, and linked in both orders. Nothing is inlined, so that the
# linker has every chance to mix the two up.
add_library(cuda_mixed_main OBJECT EXCLUDE_FROM_ALL mixed/main.cpp)
add_library(cuda_mixed_cpp OBJECT EXCLUDE_FROM_ALL mixed/unit.cpp)
target_compile_options(cuda_mixed_cpp PRIVATE -O0)
target_compile_definitions(cuda_mixed_cpp PRIVATE THIS_UNIT=by_host OTHER_UNIT=by_nvcc)
target_link_libraries(cuda_mixed_cpp PRIVATE tenet_strict)

if(NOT TARGET tenet::cuda)
  return()
endif()

add_library(cuda_strict INTERFACE)
target_link_libraries(cuda_strict INTERFACE tenet::cuda)
target_compile_options(cuda_strict INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=cross-execution-space-call;--Werror=all-warnings>")

# A source file has one language in a directory, so nvcc gets a .cpp file through a .cu file that includes it.
function(add_as_cuda target source)
  cmake_path(GET source STEM stem)
  file(CONFIGURE OUTPUT ${stem}.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cu)
endfunction()

function(add_cuda_test name)
  add_test(NAME cuda/${name} COMMAND ${ARGN})
  set_tests_properties(cuda/${name} PROPERTIES LABELS cuda SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

add_executable(test_cuda_device device/dlpack.cu device/fixed.cu device/main.cu device/runtime.cu)
target_link_libraries(test_cuda_device PRIVATE cuda_strict test_support tenet::io Catch2::Catch2 ${science})
foreach(name IN LISTS kernel_tests)
  add_as_cuda(test_cuda_device kernels/${name}.cpp)
endforeach()
foreach(name IN LISTS kernel_tests ITEMS dlpack fixed runtime)
  add_cuda_test(device/${name} test_cuda_device --filenames-as-tags "[#${name}]")
endforeach()

add_executable(test_cuda_api api.cu)
target_link_libraries(test_cuda_api PRIVATE cuda_strict)
add_cuda_test(api test_cuda_api)

add_library(test_cuda_ptx OBJECT ptx/kernels.cu)
target_link_libraries(test_cuda_ptx PRIVATE cuda_strict)
set_target_properties(test_cuda_ptx PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 80-virtual)
add_cuda_test(ptx ${CMAKE_COMMAND} -DPTX=$<TARGET_OBJECTS:test_cuda_ptx>
  -P ${CMAKE_CURRENT_SOURCE_DIR}/ptx/expect_wide_accesses.cmake)

add_library(cuda_mixed_cu OBJECT)
add_as_cuda(cuda_mixed_cu mixed/unit.cpp)
target_compile_options(cuda_mixed_cu PRIVATE -Xcompiler=-O0)
target_compile_definitions(cuda_mixed_cu PRIVATE THIS_UNIT=by_nvcc OTHER_UNIT=by_host)
target_link_libraries(cuda_mixed_cu PRIVATE cuda_strict)
set(cu_first $<TARGET_OBJECTS:cuda_mixed_cu> $<TARGET_OBJECTS:cuda_mixed_cpp>)
set(cpp_first $<TARGET_OBJECTS:cuda_mixed_cpp> $<TARGET_OBJECTS:cuda_mixed_cu>)
foreach(order cu_first cpp_first)
  add_executable(test_cuda_${order} $<TARGET_OBJECTS:cuda_mixed_main> ${${order}})
  target_link_libraries(test_cuda_${order} PRIVATE tenet::cuda)
  add_cuda_test(mixed/${order} test_cuda_${order})
endforeach()

find_package(Python3 REQUIRED)
set(page ${PROJECT_SOURCE_DIR}/docs/cuda.md)
add_custom_command(OUTPUT docs.cu DEPENDS ${page}
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/docs_program.py cuda ${page} > docs.cu)
add_library(test_cuda_docs OBJECT ${CMAKE_CURRENT_BINARY_DIR}/docs.cu)
target_link_libraries(test_cuda_docs PRIVATE tenet::cuda)

add_custom_target(cuda_tests)
add_dependencies(cuda_tests test_cuda_device test_cuda_api test_cuda_docs test_cuda_ptx test_cuda_cu_first test_cuda_cpp_first)
