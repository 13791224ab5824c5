"""Translates held-out pairs with a finished system, exactly as a user would."""

from contextlib import closing

from freshmt.cycle.job import Facts, Job
from freshmt.files import write_lines
from freshmt.release.engines import open_engine


def translate(job: Job) -> Facts:
    pairs = job.pairs()
    references = [target for _, target in pairs]
    with closing(open_engine(job.input("system"), job.tools, job.threads)) as engine:
        outputs = engine.translate([source for source, _ in pairs])
    write_lines(job.out / "output.txt", outputs)
    write_lines(job.out / "reference.txt", references)
    if "score" not in job.spec:
        return {}
    from freshmt.score.metrics import evaluate

    return evaluate(outputs, references, **job.spec["score"])
