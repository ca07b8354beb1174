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

function(add_cuda_test name)
  add_test(NAME cuda/${name} COMMAND ${ARGN})
  set_tests_properties(cuda/${name} PROPERTIES LABELS cuda TIMEOUT 300)
  if(TENET_CUDA_EMULATED)
    set_tests_properties(cuda/${name} PROPERTIES ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:cuda_emulator>)
  else()
    set_tests_properties(cuda/${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

# A test with one more setting of the emulator.
function(add_emulated_test name setting)
  add_cuda_test(${name} ${ARGN})
  set_property(TEST cuda/${name} APPEND PROPERTY ENVIRONMENT TENET_EMULATOR_${setting})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS device/*.cu kernels/*.cu)
if(has_science)
  set(science tenet::linalg tenet::fft)
else()
  list(FILTER sources EXCLUDE REGEX "/(solvers|transforms)\\.cu$")
endif()
if(TARGET tenet::csv)
  set(csv tenet::csv)
else()
  list(FILTER sources EXCLUDE REGEX "/files\\.cu$")
endif()
add_executable(test_cuda_device)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
tenet_compile_together_by_nvcc(test_cuda_device ${cores} ${CMAKE_CURRENT_SOURCE_DIR}/main.cu ${sources})
target_include_directories(test_cuda_device PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(test_cuda_device PRIVATE cuda_strict test_support tenet::io Catch2::Catch2 ${csv} ${science})
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  set(command test_cuda_device --filenames-as-tags)
  if(TENET_CUDA_EMULATED)
    add_emulated_test(device/${name} DEVICES=2 ${command} "[#${name}]~[large]")
  elseif(NOT name STREQUAL counts)
    add_cuda_test(device/${name} ${command} "[#${name}]")
  endif()
endforeach()

add_executable(test_cuda_api api.cu)
target_link_libraries(test_cuda_api PRIVATE cuda_strict)
add_cuda_test(api test_cuda_api)

# nvcc must refuse each of these uses of a function that only the host can call.
foreach(use map vmap)
  add_library(cuda_host_only_${use} OBJECT EXCLUDE_FROM_ALL host_only.cu)
  target_compile_definitions(cuda_host_only_${use} PRIVATE USE_${use})
  target_link_libraries(cuda_host_only_${use} PRIVATE tenet::cuda)
  add_test(NAME cuda/host_only/${use} COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target cuda_host_only_${use})
  set_tests_properties(cuda/host_only/${use} PROPERTIES LABELS cuda RESOURCE_LOCK build
    PASS_REGULAR_EXPRESSION "error[^\n]*tenet_needs_this_function_marked_host_and_device")
endforeach()

add_library(test_cuda_ptx OBJECT ptx/kernels.cu)
target_link_libraries(test_cuda_ptx PRIVATE cuda_strict)
set_target_properties(test_cuda_ptx PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 80-virtual)
add_cuda_test(ptx ${CMAKE_COMMAND} -DPTX=$<TARGET_OBJECTS:test_cuda_ptx>
  -P ${CMAKE_CURRENT_SOURCE_DIR}/ptx/expect_wide_accesses.cmake)

# A source file has one language in a directory, so nvcc gets this one through a .cu file that includes it.
file(CONFIGURE OUTPUT unit.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/mixed/unit.cpp\"\n")
add_library(cuda_mixed_cu OBJECT ${CMAKE_CURRENT_BINARY_DIR}/unit.cu)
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

if(TENET_MPI)
  add_executable(test_cuda_collectives collectives.cu)
  target_include_directories(test_cuda_collectives PRIVATE ..)
  target_link_libraries(test_cuda_collectives PRIVATE cuda_strict tenet::mpi)
  add_cuda_test(collectives ${PROJECT_BINARY_DIR}/launch 2 $<TARGET_FILE:test_cuda_collectives>)
  add_dependencies(cuda_tests test_cuda_collectives)
endif()

if(NOT TENET_CUDA_EMULATED)
  return()
endif()

# One program also goes through ptxas, which the emulator does without.
set_target_properties(test_cuda_api PROPERTIES CUDA_ARCHITECTURES 90)

# The device tests must notice an order that is missing.
function(expect_failure omitted message test)
  add_emulated_test(without/${omitted} OMIT=${omitted} test_cuda_device "${test}")
  set_tests_properties(cuda/without/${omitted} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()
expect_failure(stream_waits "emulator: a race with a (read|write) on another stream" "a write waits for every stream that reads")
expect_failure(host_waits "FAILED" "a non-blocking copy keeps its source alive")
expect_failure(barriers "emulator: a race in shared memory" "a transposition copies whole and ragged tiles")

# And the emulator must notice each of these faults, but not the same program without it.
add_executable(test_cuda_emulator emulator.cu)
target_link_libraries(test_cuda_emulator PRIVATE cuda_strict)
add_emulated_test(emulator/sound DEVICES=2 test_cuda_emulator "")
foreach(fault "a race in shared memory" "a race with a write" "different barriers" "outside any allocation" "misaligned"
    "uninitialised" "freed memory" "another device" "leading")
  string(REPLACE " " _ name ${fault})
  add_emulated_test(emulator/${name} DEVICES=2 test_cuda_emulator ${fault})
  set_tests_properties(cuda/emulator/${name} PROPERTIES PASS_REGULAR_EXPRESSION "emulator: [^\n]*${fault}")
endforeach()

add_dependencies(cuda_tests cuda_emulator test_cuda_emulator)
