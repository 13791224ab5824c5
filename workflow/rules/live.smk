rule replay:
    """The live tier's weights, by translating each dev pair and then learning it."""
    input:
        needs=door.needs("live"),
    output:
        receipt=door.receipt("live"),
    log:
        door.log("live"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("live", workflow.cores)
    resources:
        mem_mb=door.memory_mb("live"),
        runtime=door.minutes("live"),
    shell:
        door.command("live")
