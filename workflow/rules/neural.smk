rule pretrain:
    """A new model and its vocabulary, trained from nothing by PyTorch and SentencePiece."""
    input:
        batches=stored,
    output:
        model=directory("cycles/{cycle}/pretrain/{name}"),
    log:
        "cycles/{cycle}/pretrain/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: workflow.cores
    resources:
        mem_mb=megabytes(2000, loads_models=True),
        runtime=minutes(200_000),
    shell:
        run_stage("engines.neural.stages:pretrain")


rule finetune:
    """The base model, tuned by PyTorch on all the in-domain pairs until dev stops improving."""
    input:
        batches=stored,
        base=made_by("pretrain"),
    output:
        system=directory("cycles/{cycle}/finetune/{name}"),
    log:
        "cycles/{cycle}/finetune/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: workflow.cores
    resources:
        mem_mb=megabytes(2000, loads_models=True),
        runtime=minutes(200_000),
    shell:
        run_stage("engines.neural.stages:finetune")


rule adapt:
    """The live neural model, tuned on the new pairs."""
    input:
        batches=stored,
        start=made_by("finetune", "adapt"),
    output:
        system=directory("cycles/{cycle}/adapt/{name}"),
    log:
        "cycles/{cycle}/adapt/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: workflow.cores
    resources:
        mem_mb=megabytes(2000, loads_models=True),
        runtime=minutes(60_000),
    shell:
        run_stage("engines.neural.stages:adapt")


rule nmt:
    """A quick update of the neural engine alone."""
    input:
        steps=cycle.planned("quick", engine="nmt"),
