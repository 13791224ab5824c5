rule align:
    """Symmetrised word links: by the embedded aligner, or by symal from MGIZA's."""
    input:
        tokens=made_by("tokenize"),
        priors=made_by("align", "join_links"),
        directions=made_by("giza"),
    output:
        links=directory("cycles/{cycle}/align/{name}"),
    log:
        "cycles/{cycle}/align/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: 2
    resources:
        mem_mb=megabytes(5000),
        runtime=minutes(240),
    shell:
        run_stage("engines.phrase.align.stages:align")


# MGIZA's part.
rule giza_text:
    """The lower-cased text that MGIZA reads."""
    input:
        tokens=made_by("tokenize"),
    output:
        text=directory("cycles/{cycle}/giza_text/{name}"),
    log:
        "cycles/{cycle}/giza_text/{name}.log",
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(0),
        runtime=minutes(5),
    shell:
        run_stage("engines.phrase.align.stages:giza_text")


rule classes:
    """Word classes of one language, by mkcls."""
    input:
        text=made_by("giza_text"),
    output:
        classes=directory("cycles/{cycle}/classes/{name}"),
    log:
        "cycles/{cycle}/classes/{name}.log",
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(2000),
        runtime=minutes(600),
    shell:
        run_stage("engines.phrase.align.stages:classes")


rule giza:
    """MGIZA in one direction. The other runs beside it."""
    input:
        text=made_by("giza_text"),
        classes=made_by("classes"),
    output:
        positions=directory("cycles/{cycle}/giza/{name}"),
    log:
        "cycles/{cycle}/giza/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: max(1, min(8, workflow.cores // 2))
    resources:
        mem_mb=megabytes(20_000),
        runtime=minutes(2400),
    shell:
        run_stage("engines.phrase.align.stages:giza")


# A large corpus is aligned in shards.
rule survey:
    """All the aligner's sweeps but the last, on one shard."""
    input:
        tokens=made_by("tokenize"),
        priors=made_by("align", "join_links"),
    output:
        counts=directory("cycles/{cycle}/survey/{name}"),
    log:
        "cycles/{cycle}/survey/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: 2
    resources:
        mem_mb=megabytes(5000),
        runtime=minutes(240),
    shell:
        run_stage("engines.phrase.align.stages:survey")


rule priors:
    """What all the shards learnt in their surveys."""
    input:
        counts=made_by("survey"),
    output:
        priors=directory("cycles/{cycle}/priors/{name}"),
    log:
        "cycles/{cycle}/priors/{name}.log",
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(400),
        runtime=minutes(5),
    shell:
        run_stage("engines.phrase.align.stages:priors")


rule links:
    """The word links of one shard, by the last sweep or by symal."""
    input:
        tokens=made_by("tokenize"),
        priors=made_by("align", "join_links", "priors"),
        directions=made_by("giza"),
    output:
        links=directory("cycles/{cycle}/links/{name}"),
    log:
        "cycles/{cycle}/links/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: 2
    resources:
        mem_mb=megabytes(5000),
        runtime=minutes(240),
    shell:
        run_stage("engines.phrase.align.stages:links")


rule join_links:
    """The shards' links, batch by batch, and their pooled priors."""
    input:
        tokens=made_by("tokenize"),
        shards=made_by("links"),
    output:
        links=directory("cycles/{cycle}/join_links/{name}"),
    log:
        "cycles/{cycle}/join_links/{name}.log",
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(400),
        runtime=minutes(10),
    shell:
        run_stage("engines.phrase.align.stages:join_links")
