rule finetune:
    """The base model, tuned on all the in-domain pairs until dev stops improving."""
    input:
        needs=door.needs("finetune"),
    output:
        receipt=door.receipt("finetune"),
    log:
        door.log("finetune"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("finetune", workflow.cores)
    resources:
        mem_mb=door.memory_mb("finetune"),
        runtime=door.minutes("finetune"),
    shell:
        door.command("finetune")


rule adapt:
    """The live neural model, tuned on the new pairs."""
    input:
        needs=door.needs("adapt"),
    output:
        receipt=door.receipt("adapt"),
    log:
        door.log("adapt"),
    conda:
        "../../envs/tools.yaml"
    threads: door.threads("adapt", workflow.cores)
    resources:
        mem_mb=door.memory_mb("adapt"),
        runtime=door.minutes("adapt"),
    shell:
        door.command("adapt")
