name: tenet-writers
channels:
  - conda-forge
dependencies:
  - pandas=3
  - pip
  - pytorch=2.13=cpu_generic*
