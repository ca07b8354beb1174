add_executable(bench_gpu EXCLUDE_FROM_ALL main.cu)
target_link_libraries(bench_gpu PRIVATE tenet::cuda)
target_compile_options(bench_gpu PRIVATE -O2 --Werror=cross-execution-space-call)
