# For `--sdm conda`: the programs that jobs start. freshmt itself runs from the Python that
# started Snakemake, and Moses is your own install.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - perl >=5.32
  - coreutils >=9
