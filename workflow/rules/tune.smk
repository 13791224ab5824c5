rule tune_weights:
    """Feature weights, by batch MIRA or kbmira on the dev set, in rounds."""
    input:
        tables=made_by("table"),
        lms=made_by("lm"),
        packed=made_by("pack"),
        casing=made_by("casing"),
        dev=made_by("tokenize"),
        start=made_by("tune"),
    output:
        weights=directory("cycles/{cycle}/tune/{name}"),
    log:
        "cycles/{cycle}/tune/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: workflow.cores
    resources:
        mem_mb=megabytes(500_000, loads_models=True),
        runtime=minutes(240_000),
    shell:
        run_stage("engines.phrase.tune.stages:tune")


rule online:
    """The weights of online learning, by translating each dev pair and then learning it."""
    input:
        tables=made_by("table"),
        lms=made_by("lm"),
        packed=made_by("pack"),
        casing=made_by("casing"),
        dev=made_by("tokenize"),
        weights=made_by("tune"),
        priors=made_by("align", "join_links"),
    output:
        weights=directory("cycles/{cycle}/online/{name}"),
    log:
        "cycles/{cycle}/online/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: workflow.cores
    resources:
        mem_mb=megabytes(200_000, loads_models=True),
        runtime=minutes(120_000),
    shell:
        run_stage("engines.phrase.tune.stages:online")
