# -O1 compiles the kernels in about half the time of -O2 and still inlines them. Debug builds keep their own level.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Debug>>>:-O1>)

add_library(test_support STATIC support/array.cpp support/random_source.cpp support/threads.cpp)
tenet_compile_together(test_support)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC tenet_strict)
# The naive references take most of a test's time, in any kind of build.
target_compile_options(test_support PRIVATE -O2)

set(TENET_UNOPTIMISED_TESTS "autograd;fixed;io;jets;modules;science;solvers" CACHE STRING "The folders of tests that are built at -O0, for speed")

# One executable for each folder of Catch2 tests, and one CTest test for each file in it.
set(folders autograd core fixed hazards io jets modules ops process sparse)
set(programs api/autograd api/batched api/core api/derivatives api/dynamic api/fixed api/habits api/overrides api/shapes api/sparse api/values
  api/weights programs/allocation programs/several_subscripts programs/system_macros)
if(has_science)
  list(APPEND folders science)
  list(APPEND programs api/science)
endif()
if(has_science AND TARGET tenet::eigen)
  list(APPEND folders solvers)
  set(tier_of_solvers CONFIGURATIONS Thorough)
  list(APPEND programs api/solvers)
endif()
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT TARGET tenet::csv)
    list(FILTER sources EXCLUDE REGEX "/csv\\.cpp$")
  endif()
  add_executable(test_${folder} ${sources})
  tenet_compile_together(test_${folder})
  target_link_libraries(test_${folder} PRIVATE test_support Catch2::Catch2WithMain)
  if(folder IN_LIST TENET_UNOPTIMISED_TESTS)
    target_compile_options(test_${folder} PRIVATE -O0)
    tenet_use_compiled(test_${folder} NO_PRECOMPILED_HEADER)
  else()
    tenet_use_compiled(test_${folder})
  endif()
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM file)
    add_test(NAME ${folder}/${file} ${tier_of_${folder}} COMMAND test_${folder} --filenames-as-tags "[#${file}]~[large]")
    set_tests_properties(${folder}/${file} PROPERTIES LABELS ${folder} TIMEOUT 300)
  endforeach()
endforeach()

# These instantiate every op and run each on a few elements, so they are soonest done unoptimised. The first has only
# gradients in f64.
foreach(name properties precisions tangents)
  add_executable(test_${name} properties/moves.cpp properties/pointwise.cpp properties/products.cpp
    properties/properties.cpp properties/reductions.cpp)
  tenet_compile_together(test_${name})
  target_compile_options(test_${name} PRIVATE -O0)
  # No operation or derivative may mix precisions by itself.
  target_compile_definitions(test_${name} PRIVATE TENET_STRICT_PROMOTION)
  target_link_libraries(test_${name} PRIVATE tenet_strict Catch2::Catch2WithMain)
  tenet_use_compiled(test_${name} NO_PRECOMPILED_HEADER)
endforeach()
set_target_properties(test_precisions test_tangents PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
target_compile_definitions(test_precisions PRIVATE IN_EVERY_PRECISION)
target_compile_definitions(test_tangents PRIVATE WITH_JETS)
# As one unit it takes 14 GB to compile, so its halves take turns.
set_property(GLOBAL APPEND PROPERTY JOB_POOLS one_at_a_time=1)
set_target_properties(test_tangents PROPERTIES UNITY_BUILD_BATCH_SIZE 3 JOB_POOL_COMPILE one_at_a_time)
add_test(NAME properties COMMAND test_properties "[gradients]")
add_test(NAME precisions CONFIGURATIONS Precisions COMMAND test_precisions "[precisions]")
add_test(NAME tangents CONFIGURATIONS Precisions COMMAND test_tangents "~[precisions]")
set_tests_properties(properties PROPERTIES LABELS properties)
set_tests_properties(precisions tangents PROPERTIES LABELS precisions)
if(has_science)
  target_sources(test_tangents PRIVATE properties/fields.cpp)
  target_link_libraries(test_tangents PRIVATE tenet::linalg tenet::fft)
  add_test(NAME tangents/complete CONFIGURATIONS Precisions COMMAND ${CMAKE_COMMAND} -DHEADERS=${PROJECT_SOURCE_DIR}/include/dsl
    -DNM=${CMAKE_NM} -DPROGRAM=$<TARGET_FILE:test_tangents> -P ${CMAKE_CURRENT_SOURCE_DIR}/properties/expect_complete.cmake)
  set_tests_properties(tangents/complete PROPERTIES LABELS precisions)
endif()

# Optimised, second derivatives of every op take minutes to compile.
add_executable(test_jacobians EXCLUDE_FROM_ALL fixed/thorough/jacobians.cpp)
target_compile_options(test_jacobians PRIVATE -O0)
target_link_libraries(test_jacobians PRIVATE test_support Catch2::Catch2WithMain)
tenet_use_compiled(test_jacobians NO_PRECOMPILED_HEADER)
add_dependencies(thorough test_jacobians)
add_test(NAME fixed/jacobians CONFIGURATIONS Thorough COMMAND test_jacobians)
set_tests_properties(fixed/jacobians PROPERTIES LABELS jacobians)

add_executable(test_text_models EXCLUDE_FROM_ALL text_models/models.cpp)
target_compile_options(test_text_models PRIVATE -O0)
target_link_libraries(test_text_models PRIVATE test_support text_models Catch2::Catch2WithMain)
target_compile_definitions(test_text_models PRIVATE
  TINY_MODELS="${CMAKE_CURRENT_SOURCE_DIR}/text_models" LLAMA="$<TARGET_FILE:example_llama>")
tenet_use_compiled(test_text_models NO_PRECOMPILED_HEADER)
add_dependencies(test_text_models example_llama)
add_dependencies(thorough test_text_models)
add_test(NAME text_models CONFIGURATIONS Thorough COMMAND test_text_models)
set_tests_properties(text_models PROPERTIES LABELS text_models)

target_link_libraries(test_io PRIVATE tenet::io $<TARGET_NAME_IF_EXISTS:tenet::csv>)
target_compile_definitions(test_io PRIVATE IO_TESTS="${CMAKE_CURRENT_SOURCE_DIR}/io")
target_link_libraries(test_modules PRIVATE tenet::io)
target_compile_definitions(test_modules PRIVATE MODULE_TESTS="${CMAKE_CURRENT_SOURCE_DIR}/modules")

# Scripts and other projects build these; the targets only give clang-tidy their flags.
file(GLOB sources packaging/optional/*.cpp packaging/fetched/*.cpp)
add_library(linted_programs OBJECT EXCLUDE_FROM_ALL fuzz/headers.cpp io/stored/store.cpp released/checkpoint.cpp
  ${sources})
target_link_libraries(linted_programs PRIVATE tenet_strict tenet::io $<TARGET_NAME_IF_EXISTS:tenet::csv>)
file(GLOB sources ../bench/derivatives/*.cpp ../bench/models/*.cpp ../bench/ops/fixed/*.cpp ../bench/ops/science/*.cpp ../bench/ops/sweeps/*.cpp
  ../bench/overheads/*.cpp ../bench/sparse/*.cpp ../bench/tokens/*.cpp ../bench/versus/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(eigen|libtorch|numpy|xtensor)\\.cpp$")
add_library(linted_benchmarks OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(linted_benchmarks PRIVATE ../bench)
target_link_libraries(linted_benchmarks PRIVATE tenet::tenet $<TARGET_NAME_IF_EXISTS:tenet::eigen>)
# These bring in the code for this machine's instruction set.
target_compile_options(linted_benchmarks PRIVATE -march=native)

# Needs 2 GiB of memory; leave it out with `ctest -LE large`.
add_test(NAME hazards/large COMMAND test_hazards "[large]")
set_tests_properties(hazards/large PROPERTIES LABELS large)

# Tests that need a program to themselves.
foreach(program IN LISTS programs)
  string(REPLACE / _ target test_${program})
  add_executable(${target} ${program}.cpp)
  target_link_libraries(${target} PRIVATE tenet_strict)
  add_test(NAME ${program} COMMAND ${target})
  cmake_path(GET program PARENT_PATH folder)
  set_tests_properties(${program} PROPERTIES LABELS ${folder})
endforeach()
foreach(name files modules)
  add_executable(test_api_${name} api/${name}.cpp)
  target_link_libraries(test_api_${name} PRIVATE tenet_strict tenet::io)
  add_test(NAME api/${name} COMMAND test_api_${name})
  set_tests_properties(api/${name} PROPERTIES LABELS io)
endforeach()
# It takes a folder of archives that other tools wrote.
add_executable(test_api_archives EXCLUDE_FROM_ALL api/archives.cpp)
target_link_libraries(test_api_archives PRIVATE tenet_strict tenet::io)
if(TARGET tenet::csv)
  # And this one a folder of tables and weights.
  add_executable(test_api_formats EXCLUDE_FROM_ALL api/formats.cpp)
  target_compile_options(test_api_formats PRIVATE -O0)
  target_link_libraries(test_api_formats PRIVATE tenet_strict tenet::csv tenet::io)
  tenet_use_compiled(test_api_formats NO_PRECOMPILED_HEADER)
endif()
target_link_libraries(test_programs_allocation PRIVATE Catch2::Catch2WithMain)
tenet_use_compiled(test_api_archives test_api_autograd test_api_batched test_api_core test_api_dynamic test_api_files test_api_fixed
  test_api_habits test_api_modules test_api_overrides test_api_shapes test_api_sparse test_api_values test_api_weights
  test_programs_allocation)
target_compile_options(test_api_derivatives PRIVATE -O0)
tenet_use_compiled(test_api_derivatives NO_PRECOMPILED_HEADER)
target_compile_features(test_programs_several_subscripts PRIVATE cxx_std_23)
target_compile_options(test_programs_several_subscripts PRIVATE -O0)

if(has_science)
  target_link_libraries(test_science PRIVATE tenet::linalg tenet::fft)
  target_link_libraries(test_api_science PRIVATE tenet::linalg tenet::fft)
  target_compile_options(test_api_science PRIVATE -O0)
  tenet_use_compiled(test_api_science NO_PRECOMPILED_HEADER)
endif()
if(TARGET test_solvers)
  set_target_properties(test_solvers PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(thorough test_solvers)
  target_link_libraries(test_solvers PRIVATE tenet::linalg tenet::eigen)
  target_link_libraries(test_api_solvers PRIVATE tenet::linalg tenet::eigen tenet::io)
  target_compile_options(test_api_solvers PRIVATE -O0)
  tenet_use_compiled(test_api_solvers NO_PRECOMPILED_HEADER)
endif()

add_executable(test_races EXCLUDE_FROM_ALL hazards/programs.cpp hazards/threads.cpp)
tenet_compile_together(test_races)
target_link_libraries(test_races PRIVATE test_support Catch2::Catch2WithMain)
target_compile_options(test_races PRIVATE -O0 -fsanitize=thread)
target_link_options(test_races PRIVATE -fsanitize=thread)

# debugger/run looks at this.
add_executable(debugger_tensors EXCLUDE_FROM_ALL debugger/tensors.cpp)
target_link_libraries(debugger_tensors PRIVATE tenet_strict)
target_compile_options(debugger_tensors PRIVATE -O0 -g)

add_subdirectory(plugin)
add_subdirectory(refusals)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_subdirectory(mixed_targets)
endif()
add_subdirectory(cuda)
if(TENET_MPI)
  add_subdirectory(distributed)
endif()
