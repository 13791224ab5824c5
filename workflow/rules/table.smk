rule table:
    """A phrase table: by the embedded kernel, with its reordering table, or by consolidate."""
    input:
        tokens=made_by("tokenize"),
        casing=made_by("casing"),
        links=made_by("align", "join_links"),
        shards=made_by("phrases"),
        halves=made_by("score"),
    output:
        table=directory("cycles/{cycle}/table/{name}"),
    log:
        "cycles/{cycle}/table/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: threads_by_size
    resources:
        mem_mb=megabytes(4000, spills=True),
        runtime=minutes(120),
    shell:
        run_stage("engines.phrase.tables.stages:table")


rule phrases:
    """The phrase pairs of one shard of a corpus."""
    input:
        tokens=made_by("tokenize"),
        casing=made_by("casing"),
        links=made_by("align", "join_links"),
    output:
        phrases=directory("cycles/{cycle}/phrases/{name}"),
    log:
        "cycles/{cycle}/phrases/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: threads_by_size
    resources:
        mem_mb=megabytes(20_000, spills=True),
        runtime=minutes(120),
    shell:
        run_stage("engines.phrase.tables.stages:phrases")


# Moses's part.
rule extract:
    """Sorted phrase pairs and word tables, by Moses's extract."""
    input:
        tokens=made_by("tokenize"),
        casing=made_by("casing"),
        links=made_by("align", "join_links"),
        shards=made_by("phrases"),
    output:
        phrases=directory("cycles/{cycle}/extract/{name}"),
    log:
        "cycles/{cycle}/extract/{name}.log",
    conda:
        "../../envs/tools.yaml"
    threads: threads_by_size
    resources:
        mem_mb=megabytes(20_000, spills=True),
        runtime=minutes(180),
    shell:
        run_stage("engines.phrase.tables.stages:extract")


rule score:
    """One half of a phrase table, by Moses's score."""
    input:
        phrases=made_by("extract"),
    output:
        half=directory("cycles/{cycle}/score/{name}"),
    log:
        "cycles/{cycle}/score/{name}.log",
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(20_000, spills=True),
        runtime=minutes(240),
    shell:
        run_stage("engines.phrase.tables.stages:score")


rule reordering:
    """The reordering table, by Moses's lexical-reordering-score."""
    input:
        phrases=made_by("extract"),
    output:
        table=directory("cycles/{cycle}/reordering/{name}"),
    log:
        "cycles/{cycle}/reordering/{name}.log",
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(0),
        runtime=minutes(120),
    shell:
        run_stage("engines.phrase.tables.stages:reordering")
