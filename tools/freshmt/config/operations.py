"""Settings for a project that runs with nobody watching."""

from pydantic import Field

from freshmt.config.section import Section


class Stale(Section):
    hours: float = Field(default=36, gt=0, description="Longest wait for a good update.")
    slow_days: float = Field(default=10, gt=0, description="Longest wait for a good slow update.")


class Deadlines(Section):
    idle_minutes: float = Field(
        default=30, gt=0, description="A job on this machine that uses no CPU for this long."
    )
    step_hours: float = Field(
        default=48,
        gt=0,
        description="An update in which no job ends for this long, a cluster's queue included.",
    )
