rule tokenize:
    """Both sides of one batch, by Moses's tokenizer.perl, once in the batch's life."""
    input:
        batch=stored,
        shards=made_by("tokens"),
    output:
        tokens=directory("cycles/{cycle}/tokenize/{name}"),
    log:
        "cycles/{cycle}/tokenize/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: 2
    resources:
        mem_mb=megabytes(0),
        runtime=minutes(30),
    shell:
        run_stage("engines.phrase.tokens:tokenize")


rule tokens:
    """One shard of a large batch."""
    input:
        batch=stored,
    output:
        tokens=directory("cycles/{cycle}/tokens/{name}"),
    log:
        "cycles/{cycle}/tokens/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: 2
    resources:
        mem_mb=megabytes(0),
        runtime=minutes(30),
    shell:
        run_stage("engines.phrase.tokens:tokens")


rule casing:
    """The casing model of each language: counted, or imported."""
    input:
        tokens=made_by("tokenize"),
        imported=stored,
    output:
        models=directory("cycles/{cycle}/casing/{name}"),
    log:
        "cycles/{cycle}/casing/{name}.log",
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(300),
        runtime=minutes(10),
    shell:
        run_stage("engines.phrase.tokens:casing")
