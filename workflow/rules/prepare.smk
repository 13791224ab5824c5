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
    threads: 2
    resources:
        mem_mb=1000,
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
    threads: 1
    resources:
        mem_mb=door.memory_mb,
    shell:
        door.command("casing")
