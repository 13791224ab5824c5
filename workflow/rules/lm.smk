rule lm:
    """One language model."""
    input:
        needs=door.needs("lm"),
    output:
        receipt=door.receipt("lm"),
    log:
        door.log("lm"),
    conda:
        "../../envs/tools.yaml"
    threads: max(1, workflow.cores // 2)
    resources:
        mem_mb=door.memory_mb,
    shell:
        door.command("lm")
