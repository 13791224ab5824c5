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
    threads: door.threads("lm", workflow.cores)
    resources:
        mem_mb=door.memory_mb("lm"),
        runtime=door.minutes("lm"),
    shell:
        door.command("lm")
