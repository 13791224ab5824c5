rule pack:
    """A model in the form that the chosen decoder loads."""
    input:
        needs=door.needs("pack"),
    output:
        receipt=door.receipt("pack"),
    log:
        door.log("pack"),
    conda:
        "../../envs/tools.yaml"
    threads: 1
    resources:
        mem_mb=door.memory_mb,
    shell:
        door.command("pack")


rule system:
    """Models, casing and weights in one folder, with a moses.ini."""
    input:
        needs=door.needs("system"),
    output:
        receipt=door.receipt("system"),
    log:
        door.log("system"),
    conda:
        "../../envs/tools.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    shell:
        door.command("system")


rule translate:
    """Gate or test pairs, translated by one system."""
    input:
        needs=door.needs("translate"),
    output:
        receipt=door.receipt("translate"),
    log:
        door.log("translate"),
    conda:
        "../../envs/tools.yaml"
    threads: workflow.cores
    resources:
        mem_mb=door.memory_mb,
    shell:
        door.command("translate")
