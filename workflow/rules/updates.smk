rule quick:
    """Take in the new in-domain pairs."""
    default_target: True
    input:
        receipts=update.to("quick"),


rule slow:
    """Rebuild what changed, and tune."""
    input:
        receipts=update.to("slow"),


rule tune:
    """Tune the live release again."""
    input:
        receipts=update.to("tune"),


rule nmt:
    """A quick update of the neural track alone."""
    input:
        receipts=update.to("quick", engine="nmt"),


rule build:
    """Run a plan that the `freshmt` command has frozen."""
    input:
        receipts=lambda _: door.everything(config["cycle"]),
