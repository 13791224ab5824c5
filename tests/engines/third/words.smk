rule word_list:
    input:
        batches=stored,
    output:
        system=directory("cycles/{cycle}/word_list/{name}"),
    log:
        "cycles/{cycle}/word_list/{name}.log",
    resources:
        mem_mb=megabytes(100),
    shell:
        run_stage("engines.third.engine:word_list")
