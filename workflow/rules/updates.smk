rule quick:
    """Take in the new in-domain pairs."""
    default_target: True
    input:
        steps=cycle.planned("quick"),


rule slow:
    """Rebuild what changed, and tune."""
    input:
        steps=cycle.planned("slow"),


rule tune:
    """Tune the live release again."""
    input:
        steps=cycle.planned("tune"),


rule build:
    """Run a plan that the `freshmt` command has frozen."""
    input:
        steps=lambda _: targets(config["cycle"]),
