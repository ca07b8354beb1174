# `./run` installs only the groups that a command needs; each line's comment names its group.
name: tenet
channels:
  - conda-forge
dependencies:
  - libboost-headers=1.91  # core
  - xsimd=14.2  # core
  - tbb-devel=2023.1  # core
  - nlohmann_json=3.12  # io
  - libzip=1.12  # io
  - dlpack=1.3  # io
  - oniguruma=6.9  # io
  - openblas=0.3  # science
  - eigen=5.0  # science
  - catch2=3.16  # tests
