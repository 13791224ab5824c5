rule table:
    """A phrase table: from aligned text, or from Moses's two scored halves."""
    input:
        needs=door.needs("table"),
    output:
        receipt=door.receipt("table"),
    log:
        door.log("table"),
    conda:
        "../../envs/tools.yaml"
    threads: workflow.cores
    resources:
        mem_mb=door.memory_mb,
    shell:
        door.command("table")


rule extract:
    """Moses's sorted phrase pairs."""
    input:
        needs=door.needs("extract"),
    output:
        receipt=door.receipt("extract"),
    log:
        door.log("extract"),
    conda:
        "../../envs/tools.yaml"
    threads: workflow.cores
    resources:
        mem_mb=door.memory_mb,
    shell:
        door.command("extract")


rule score:
    """One half of a Moses phrase table."""
    input:
        needs=door.needs("score"),
    output:
        receipt=door.receipt("score"),
    log:
        door.log("score"),
    conda:
        "../../envs/tools.yaml"
    threads: 1
    resources:
        mem_mb=door.memory_mb,
    shell:
        door.command("score")


rule reordering:
    """Moses's lexicalised reordering table."""
    input:
        needs=door.needs("reordering"),
    output:
        receipt=door.receipt("reordering"),
    log:
        door.log("reordering"),
    conda:
        "../../envs/tools.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    shell:
        door.command("reordering")
