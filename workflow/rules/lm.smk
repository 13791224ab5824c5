rule lm:
    """One language model, by the embedded kernel or KenLM's lmplz."""
    input:
        tokens=made_by("tokenize"),
        casing=made_by("casing"),
    output:
        lm=directory("cycles/{cycle}/lm/{name}"),
    log:
        "cycles/{cycle}/lm/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: threads_by_size
    resources:
        mem_mb=megabytes(4000, spills=True),
        runtime=minutes(30),
    shell:
        run_stage("engines.phrase.tables.stages:lm")
