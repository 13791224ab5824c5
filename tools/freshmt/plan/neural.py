"""The plan of the neural track: fine-tune the base model, or adapt the live one."""

from freshmt.config.settings import Settings
from freshmt.errors import InputError
from freshmt.plan.candidates import Candidate, Request, Standing, plan_test, plan_trial
from freshmt.plan.lineage import Record, Sample
from freshmt.plan.sampling import renew_sample
from freshmt.plan.selection import Selection, whole
from freshmt.plan.slices import Slice, size_of
from freshmt.plan.steps import Graph
from freshmt.store.snapshot import Snapshot

TRACK = "nmt"

# These say which model it is, so only a slow update changes them.
FIXED_BY_SLOW = {"model", "prefix", "source_code", "target_code"}


class NeuralLineage(Record):
    fixed: dict[str, str | None]
    trained: list[Slice]
    sample: Sample


def plan_neural(
    graph: Graph,
    snapshot: Snapshot,
    settings: Settings,
    request: Request,
    live: Standing | None,
    base: Standing | None = None,
) -> Candidate:
    """A quick update builds on `base`, by default the live release."""
    base = base or live
    old = NeuralLineage.model_validate(base.lineage) if base else None
    batches = snapshot.active("train", domain="in")
    fixed = settings.neural.model_dump(include=FIXED_BY_SLOW)
    spec = {"languages": [settings.source, settings.target]}
    warnings = []
    if request.kind == "quick" and base and old:
        if fixed != old.fixed:
            warnings.append("The changed neural model takes effect at the next slow update.")
        selection = Selection(snapshot, old.sample)
        known = {piece.batch for piece in old.trained}
        new = selection.trainable(whole(batch for batch in batches if batch.id not in known))
        lineage = old.model_copy(update={"trained": old.trained + new})
        system = base.system
        if new:
            system = graph.add(
                "adapt",
                "neural",
                size_of(new),
                {"start": base.system},
                data=new,
                older=selection.trainable(old.trained),
                neural=settings.neural.model_dump() | old.fixed,
                **spec,
            )
    else:
        if settings.neural.model is None:
            raise InputError("The neural track is off. Set `neural.model` in config.yaml.")
        sample = renew_sample(snapshot, settings.held_out, old.sample if old else Sample())
        selection = Selection(snapshot, sample)
        data = selection.trainable(whole(batches))
        lineage = NeuralLineage(fixed=fixed, trained=data, sample=sample)
        system = graph.add(
            "finetune",
            "neural",
            size_of(data),
            {},
            data=data,
            dev=selection.unlike(selection.held_out("dev"), selection.held_out("test")),
            neural=settings.neural.model_dump(),
            **spec,
        )
    seen = lineage.trained + (NeuralLineage.model_validate(live.lineage).trained if live else [])
    return Candidate(
        track=TRACK,
        system=system,
        lineage=lineage.model_dump(mode="json"),
        batches={piece.batch: piece.size for piece in lineage.trained},
        components={"Neural": size_of(lineage.trained)},
        live=live.id if live else None,
        trial=plan_trial(graph, selection, request, system, live, seen),
        settings=settings,
        test=plan_test(graph, selection, settings, system, request.kind == "slow"),
        warnings=warnings,
    )
