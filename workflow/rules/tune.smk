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
    threads: workflow.cores
    resources:
        mem_mb=door.memory_mb,
    shell:
        door.command("tune")
