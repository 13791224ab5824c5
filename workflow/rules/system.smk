rule pack:
    """A model in the form that the chosen decoder loads. An imported one has no known size."""
    input:
        model=made_by("table", "reordering", "lm"),
        imported=stored,
    output:
        model=directory("cycles/{cycle}/pack/{name}"),
    log:
        "cycles/{cycle}/pack/{name}.log",
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(4000, loads_models=True),
        runtime=minutes(240, least=250),
    shell:
        run_stage("engines.phrase.pack:pack")


rule system:
    """Models, casing and weights in one folder, with a moses.ini."""
    input:
        tables=made_by("table"),
        lms=made_by("lm"),
        packed=made_by("pack"),
        casing=made_by("casing"),
        weights=made_by("tune"),
        online_weights=need("tier_weights"),
        priors=made_by("align", "join_links"),
    output:
        system=directory("cycles/{cycle}/system/{name}"),
    log:
        "cycles/{cycle}/system/{name}.log",
    localrule: True
    conda:
        "../../envs/tools.yaml"
    resources:
        mem_mb=megabytes(0),
        runtime=minutes(0),
    shell:
        run_stage("engines.phrase.system:system")
