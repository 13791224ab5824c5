"""The layouts, as data: which parts of the training data each component holds."""

from freshmt.config.settings import Settings

# The parts: out-of-domain, in-domain up to the last slow update, and in-domain since.
OUT, IN, NEW = "out", "in", "new"

Components = dict[str, tuple[str, ...]]

LAYOUTS: dict[str, Components] = {
    "old-new": {"Old": (OUT, IN), "New": (NEW,)},
    "in-out": {"Out": (OUT,), "In": (IN, NEW)},
    "3-tables": {"Out": (OUT,), "In": (IN,), "New": (NEW,)},
    "batch": {"All": (OUT, IN, NEW)},
}


def components(settings: Settings, model: str) -> Components:
    """The split of the tables (`model` is "table") or of the language models ("lm")."""
    layout: str = settings.layout
    if model == "lm":
        layout = {"single": "batch", "by-domain": "in-out"}.get(settings.lms, layout)
    if updates_quickly(settings, model):
        return LAYOUTS[layout]
    # No quick update will fill NEW, so the reserve stays with the other in-domain pairs.
    return {
        name: (*parts, NEW) if IN in parts and NEW not in parts else parts
        for name, parts in LAYOUTS[layout].items()
        if parts != (NEW,)
    }


def updates_quickly(settings: Settings, model: str) -> bool:
    return settings.update in ("both", model)
