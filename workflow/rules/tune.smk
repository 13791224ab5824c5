rule optimize:
    """Feature weights, by decoding the dev set in rounds."""
    input:
        needs=door.needs("tune"),
    output:
        receipt=door.receipt("tune"),
    log:
        door.log("tune"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("tune", workflow.cores)
    resources:
        mem_mb=door.memory_mb("tune"),
        runtime=door.minutes("tune"),
    shell:
        door.command("tune")
