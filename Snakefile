# `snakemake quick`, `slow` or `tune`, in a project folder or with `--directory PROJECT`.
# Flags: `--config gate=False hold=True tune=True full=True`. See docs/workflow.md.
from freshmt.update.rules import (
    made_by,
    megabytes,
    minutes,
    need,
    run_stage,
    stored,
    targets,
    threads_by_size,
)
from freshmt.update.workflow import SnakemakeUpdate

cycle = SnakemakeUpdate(workflow)


wildcard_constraints:
    cycle="[0-9]+",
    name="[0-9a-z-]+",


for rule_file in sorted(Path(workflow.basedir, "workflow/rules").glob("*.smk")):

    include: rule_file


onsuccess:
    cycle.finish()


onerror:
    cycle.finish()
