name: tenet
channels:
  - conda-forge
dependencies:
  - libboost-headers=1.91
  - xsimd=14.2
  - tbb-devel=2023.1
  - catch2=3.16
  - nlohmann_json=3.12
  - libzip=1.12
  - dlpack=1.3
  - pcre2=10
  - openblas=0.3
  - fftw=3.3
