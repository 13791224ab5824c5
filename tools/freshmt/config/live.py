"""Settings of live learning."""

from pydantic import Field

from freshmt.config.section import Section


class Live(Section):
    memory: bool = Field(
        default=True, description="Answer a source that was post-edited with its newest post-edit."
    )
    tier: bool = Field(
        default=True, description="Let the phrase-based engine learn from each post-edit at once."
    )
    max_pairs: int = Field(
        default=20_000,
        ge=1,
        le=200_000,
        description="Most post-edits in the tier, at a few kB each. The oldest leave first.",
    )
    tuning_iterations: int = Field(
        default=1,
        ge=0,
        le=100,
        description="Rounds of tuning for the tier's weights at a slow update. 0 keeps defaults.",
    )
