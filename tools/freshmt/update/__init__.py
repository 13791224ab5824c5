"""A cycle: plan, run Snakemake, gate, release, roll back."""
