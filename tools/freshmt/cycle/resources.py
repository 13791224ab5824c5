"""What a job asks of the scheduler: a fixed part, and a part that grows with its pairs.

The figures are for Europarl's long sentences on a slow node, with room to spare.
"""

from math import ceil
from typing import NamedTuple

from freshmt.plan.steps import Step

_BASE_MB = 600  # Python, and on a cluster the Snakemake processes around it
_BASE_MINUTES = 10
_ALL = 4096
# A thread that gets fewer pairs than this saves less than it costs to wait for its core.
_PAIRS_FOR_A_THREAD = 10_000


class Demand(NamedTuple):
    most_threads: int
    # For a million pairs, on one thread.
    megabytes: int
    minutes: int
    # It works within the setting `memory_mb`, and past that uses the disk.
    spills: bool = False
    # Its pairs are the text that it translates or learns. Its models' size is not known here.
    loads_models: bool = False


# By stage, or by the tool that a stage runs.
_DEMANDS = {
    "tokens": Demand(2, 0, 30),
    "tokenize": Demand(2, 0, 30),
    "casing": Demand(1, 300, 10),
    "priors": Demand(1, 1000, 5),
    "eflomal": Demand(2, 5000, 240),
    "corpus": Demand(1, 0, 5),
    "classes": Demand(1, 2000, 600),
    "giza": Demand(8, 20_000, 2400),
    "symal": Demand(1, 0, 20),
    "shards": Demand(1, 1000, 10),
    "phrases": Demand(_ALL, 20_000, 120, spills=True),
    "extract": Demand(_ALL, 20_000, 180, spills=True),
    "score": Demand(1, 20_000, 240, spills=True),
    "consolidate": Demand(1, 0, 120),
    "reordering": Demand(1, 0, 120),
    "table": Demand(_ALL, 4000, 60, spills=True),
    "lm": Demand(_ALL, 4000, 30, spills=True),
    "pack": Demand(1, 4000, 240, loads_models=True),
    "tune": Demand(_ALL, 500_000, 240_000, loads_models=True),
    "live": Demand(_ALL, 200_000, 120_000, loads_models=True),
    "system": Demand(1, 0, 0),
    "translate": Demand(_ALL, 0, 60_000, loads_models=True),
    "finetune": Demand(_ALL, 2000, 200_000, loads_models=True),
    "adapt": Demand(_ALL, 2000, 60_000, loads_models=True),
}


def threads_for(step: Step, cores: int) -> int:
    demand = _demand(step)
    most = min(cores, demand.most_threads)
    if step.stage == "giza":
        return max(1, min(most, cores // 2))  # The other direction runs beside it.
    if demand.loads_models or demand.most_threads < _ALL:
        return most
    return max(1, min(most, ceil(step.pairs / _PAIRS_FOR_A_THREAD)))


def budget_mb(step: Step, memory_mb: int) -> int:
    """What a job's sorting and counting may use."""
    demand = _demand(step)
    return min(memory_mb, 200 + _scaled(demand.megabytes, step)) if demand.spills else memory_mb


def memory_for(step: Step, memory_mb: int) -> int:
    demand = _demand(step)
    if demand.spills:
        # Vocabularies and word tables lie outside the budget.
        return _BASE_MB + budget_mb(step, memory_mb) + _scaled(1000, step)
    return _BASE_MB + _scaled(demand.megabytes, step) + memory_mb * demand.loads_models


def minutes_for(step: Step) -> int:
    # An imported model has no count of pairs.
    unknown = 240 if "stored" in step.spec else 0
    return _BASE_MINUTES + _scaled(_demand(step).minutes, step) + unknown


def _demand(step: Step) -> Demand:
    if "shard" in step.spec:
        return _DEMANDS["table"]
    return _DEMANDS.get(step.spec.get("tool", "")) or _DEMANDS[step.stage]


def _scaled(for_a_million: int, step: Step) -> int:
    return ceil(for_a_million * step.pairs / 1_000_000)
