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
    threads: door.threads("pack", workflow.cores)
    resources:
        mem_mb=door.memory_mb("pack"),
        runtime=door.minutes("pack"),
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
    localrule: True
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("system", workflow.cores)
    resources:
        mem_mb=door.memory_mb("system"),
        runtime=door.minutes("system"),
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
    threads: door.threads("translate", workflow.cores)
    resources:
        mem_mb=door.memory_mb("translate"),
        runtime=door.minutes("translate"),
    shell:
        door.command("translate")
