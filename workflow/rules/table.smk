rule table:
    """A phrase table: from aligned text, from shards, or from Moses's two scored halves."""
    input:
        needs=door.needs("table"),
    output:
        receipt=door.receipt("table"),
    log:
        door.log("table"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("table", workflow.cores)
    resources:
        mem_mb=door.memory_mb("table"),
        runtime=door.minutes("table"),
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
    threads: door.threads("extract", workflow.cores)
    resources:
        mem_mb=door.memory_mb("extract"),
        runtime=door.minutes("extract"),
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
    threads: door.threads("score", workflow.cores)
    resources:
        mem_mb=door.memory_mb("score"),
        runtime=door.minutes("score"),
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
    threads: door.threads("reordering", workflow.cores)
    resources:
        mem_mb=door.memory_mb("reordering"),
        runtime=door.minutes("reordering"),
    shell:
        door.command("reordering")


rule phrases:
    """One shard of the phrase pairs."""
    input:
        needs=door.needs("phrases"),
    output:
        receipt=door.receipt("phrases"),
    log:
        door.log("phrases"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("phrases", workflow.cores)
    resources:
        mem_mb=door.memory_mb("phrases"),
        runtime=door.minutes("phrases"),
    shell:
        door.command("phrases")
