rule align:
    """Symmetrised word links: by eflomal, or from the two MGIZA runs."""
    input:
        needs=door.needs("align"),
    output:
        receipt=door.receipt("align"),
    log:
        door.log("align"),
    conda:
        "../../envs/tools.yaml"
    threads: 2
    resources:
        mem_mb=door.memory_mb,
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
    threads: 1
    resources:
        mem_mb=1000,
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
    threads: 1
    resources:
        mem_mb=door.memory_mb,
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
    threads: max(1, workflow.cores // 2)
    resources:
        mem_mb=door.memory_mb,
    shell:
        door.command("giza")
