rule tokenize:
    """Both sides of one batch, once in its life."""
    input:
        needs=door.needs("tokenize"),
    output:
        receipt=door.receipt("tokenize"),
    log:
        door.log("tokenize"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("tokenize", workflow.cores)
    resources:
        mem_mb=door.memory_mb("tokenize"),
        runtime=door.minutes("tokenize"),
    shell:
        door.command("tokenize")


rule casing:
    """The casing model of each language."""
    input:
        needs=door.needs("casing"),
    output:
        receipt=door.receipt("casing"),
    log:
        door.log("casing"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("casing", workflow.cores)
    resources:
        mem_mb=door.memory_mb("casing"),
        runtime=door.minutes("casing"),
    shell:
        door.command("casing")


rule tokens:
    """One shard of a large batch."""
    input:
        needs=door.needs("tokens"),
    output:
        receipt=door.receipt("tokens"),
    log:
        door.log("tokens"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("tokens", workflow.cores)
    resources:
        mem_mb=door.memory_mb("tokens"),
        runtime=door.minutes("tokens"),
    shell:
        door.command("tokens")
