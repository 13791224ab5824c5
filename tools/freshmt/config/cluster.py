"""Settings of the cluster, and of the shards that a large corpus is cut into."""

from typing import Literal

from pydantic import Field

from freshmt.config.section import Section


class Cluster(Section):
    profile: str | None = Field(
        default=None,
        min_length=1,
        description="slurm, or the folder of your own Snakemake profile. Without one, jobs run "
        "on this machine.",
    )
    updates: list[Literal["slow", "quick", "tune"]] = Field(
        default=["slow"], description="The updates that use the profile."
    )
    threads: int = Field(default=8, ge=1, description="Most cores for one job on the cluster.")
    options: list[str] = Field(
        default=[],
        description="More of Snakemake's flags, as [--default-resources, slurm_partition=long].",
    )
    shard_pairs: int = Field(
        default=100_000,
        ge=100,
        description="A larger corpus is tokenised and aligned in shards of at most this size, "
        "with or without a cluster.",
    )
    mgiza_shard_pairs: int = Field(
        default=1_000_000,
        ge=100,
        description="The same for MGIZA, which learns from each shard alone.",
    )

    def profile_for(self, kind: str) -> str | None:
        return self.profile if kind in self.updates else None
