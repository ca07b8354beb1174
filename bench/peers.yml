name: tenet-bench-peers
channels:
  - conda-forge
dependencies:
  - benchmark
  - eigen=5.0
  - libtorch=2.13=cpu_mkl*
  - numpy=2
  - python=3.14
