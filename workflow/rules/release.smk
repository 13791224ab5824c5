# These serve every engine.
rule translate:
    """Gate or test pairs, translated by one system as a user would have them."""
    input:
        system=need("system"),
        batches=stored,
    output:
        translations=directory("cycles/{cycle}/translate/{name}"),
    log:
        "cycles/{cycle}/translate/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: workflow.cores
    resources:
        mem_mb=megabytes(0, loads_models=True),
        runtime=minutes(60_000),
    shell:
        run_stage("evaluate.stages:translate")


rule gate:
    """Paired bootstrap against the live release; with none to compare, a trial translation."""
    input:
        translations=made_by("translate"),
        system=need("system"),
    output:
        verdict=directory("cycles/{cycle}/gate/{name}"),
    log:
        "cycles/{cycle}/gate/{name}.log",
    localrule: True
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(0, loads_models=True),
        runtime=minutes(0),
    shell:
        run_stage("update.stages:gate")


rule release:
    """The system with its manifest, under releases/. It fails if the gate has refused it."""
    input:
        system=need("system"),
        verdict=made_by("gate"),
        test=made_by("translate"),
        weights=need("weights"),
    output:
        release=directory("cycles/{cycle}/release/{name}"),
    log:
        "cycles/{cycle}/release/{name}.log",
    localrule: True
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(0),
        runtime=minutes(0),
    shell:
        run_stage("update.stages:release")
