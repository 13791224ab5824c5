# `snakemake quick`, `slow` or `tune`, in a project folder or with `--directory PROJECT`.
# Flags: `--config gate=False hold=True tune=True full=True`. See docs/workflow.md.
from freshmt.cycle import door

update = door.Door(workflow)


wildcard_constraints:
    cycle="[0-9]+",
    name="[0-9a-f]+",


include: "workflow/rules/updates.smk"
include: "workflow/rules/prepare.smk"
include: "workflow/rules/align.smk"
include: "workflow/rules/table.smk"
include: "workflow/rules/lm.smk"
include: "workflow/rules/tune.smk"
include: "workflow/rules/live.smk"
include: "workflow/rules/neural.smk"
include: "workflow/rules/release.smk"


onsuccess:
    update.close()


onerror:
    update.close()
