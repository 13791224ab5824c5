rule align:
    """Symmetrised word links: by eflomal, from the two MGIZA runs, or from shards."""
    input:
        needs=door.needs("align"),
    output:
        receipt=door.receipt("align"),
    log:
        door.log("align"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("align", workflow.cores)
    resources:
        mem_mb=door.memory_mb("align"),
        runtime=door.minutes("align"),
    shell:
        door.command("align")


rule corpus:
    """The text that MGIZA reads."""
    input:
        needs=door.needs("corpus"),
    output:
        receipt=door.receipt("corpus"),
    log:
        door.log("corpus"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("corpus", workflow.cores)
    resources:
        mem_mb=door.memory_mb("corpus"),
        runtime=door.minutes("corpus"),
    shell:
        door.command("corpus")


rule classes:
    """Word classes of one language, for MGIZA."""
    input:
        needs=door.needs("classes"),
    output:
        receipt=door.receipt("classes"),
    log:
        door.log("classes"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("classes", workflow.cores)
    resources:
        mem_mb=door.memory_mb("classes"),
        runtime=door.minutes("classes"),
    shell:
        door.command("classes")


rule giza:
    """MGIZA in one direction; the other runs beside it."""
    input:
        needs=door.needs("giza"),
    output:
        receipt=door.receipt("giza"),
    log:
        door.log("giza"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("giza", workflow.cores)
    resources:
        mem_mb=door.memory_mb("giza"),
        runtime=door.minutes("giza"),
    shell:
        door.command("giza")


rule survey:
    """eflomal's first round, on one shard."""
    input:
        needs=door.needs("survey"),
    output:
        receipt=door.receipt("survey"),
    log:
        door.log("survey"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("survey", workflow.cores)
    resources:
        mem_mb=door.memory_mb("survey"),
        runtime=door.minutes("survey"),
    shell:
        door.command("survey")


rule priors:
    """What all the shards learnt in the first round."""
    input:
        needs=door.needs("priors"),
    output:
        receipt=door.receipt("priors"),
    log:
        door.log("priors"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("priors", workflow.cores)
    resources:
        mem_mb=door.memory_mb("priors"),
        runtime=door.minutes("priors"),
    shell:
        door.command("priors")


rule links:
    """The word links of one shard."""
    input:
        needs=door.needs("links"),
    output:
        receipt=door.receipt("links"),
    log:
        door.log("links"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("links", workflow.cores)
    resources:
        mem_mb=door.memory_mb("links"),
        runtime=door.minutes("links"),
    shell:
        door.command("links")
