# What the programs of the release need, and today's do not.
channels:
  - conda-forge
dependencies:
  - pcre2=10
