name: tenet-bench-derivatives
channels:
  - conda-forge
dependencies:
  - numpy=2
  - pip
  - pytorch=2.13=cpu_mkl*
