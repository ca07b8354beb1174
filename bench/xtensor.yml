# xtensor needs an older xsimd than tenet does, so it gets a prefix of its own.
name: tenet-bench-xtensor
channels:
  - conda-forge
dependencies:
  - xtensor=0.27
  - xsimd=13
