"""The plan of the phrase-based track: a pure function of snapshot, settings and request."""

from collections import Counter
from typing import Any

from freshmt.config.settings import Settings
from freshmt.errors import InputError
from freshmt.files import content_name
from freshmt.plan.candidates import Candidate, Request, Standing, plan_test, plan_trial
from freshmt.plan.components import arrivals, plan_quick, plan_slow
from freshmt.plan.layouts import IN, NEW, OUT, components
from freshmt.plan.lineage import Lineage, Tuned, fixed_settings, inherit_settings
from freshmt.plan.recipes import Recipes
from freshmt.plan.sampling import MIN_DEV, first_sample
from freshmt.plan.selection import Selection
from freshmt.plan.slices import Slice, size_of
from freshmt.plan.steps import Graph, Ref
from freshmt.store.snapshot import Snapshot

TRACK = "smt"

# NEW has outgrown its weights when it passes both this factor and this many more pairs.
_OUTGROWN_FACTOR = 5
_OUTGROWN_PAIRS = 2000


def plan_phrase_based(
    graph: Graph,
    snapshot: Snapshot,
    settings: Settings,
    request: Request,
    live: Standing | None,
    base: Standing | None = None,
) -> Candidate:
    """A quick update or a tune builds on `base`, by default the live release."""
    live_lineage = Lineage.model_validate(live.lineage) if live else None
    warnings = []
    if request.kind == "slow":
        lineage = plan_slow(graph, snapshot, settings, live_lineage, request.full)
    else:
        start = Lineage.model_validate(base.lineage) if base else live_lineage
        if start is None:
            raise InputError(f"There is no live release for `{request.kind}` to build on. "
                             "Run `freshmt slow` first.")  # fmt: skip
        warnings += _waiting_settings(settings, start)
        settings = inherit_settings(settings, start)
        lineage = start
        if request.kind == "quick":
            lineage = _quick(graph, snapshot, settings, request, start)

    selection = Selection(snapshot, lineage.sample)
    retune = _must_tune(request, lineage)
    if retune:
        if dev := _dev(selection, lineage):
            if _dev_was_withdrawn(selection, lineage):
                lineage = lineage.model_copy(update={"tuned": None})
            earlier = _inherited_weights(selection, request, lineage, live_lineage)
            lineage = _tuned(graph, selection, settings, lineage, dev, earlier)
            if request.kind != "quick":
                lineage = _with_tuned_tier(graph, selection, settings, lineage, dev)
        else:
            no_dev = _why_no_dev(selection, settings)
            if request.kind == "tune" or request.tune:
                raise InputError(f"Cannot tune: {no_dev}.")
            warnings.append(f"The weights are not tuned: {no_dev}.")
    warnings += outgrown(settings, lineage)

    needs, spec = _system(settings, lineage)
    needs |= _tier_priors(settings, lineage)
    if lineage.tier_weights:
        needs["tier_weights"] = lineage.tier_weights
    system = graph.add("system", "", 0, needs, **spec)
    seen = [p for each in (lineage, live_lineage) if each for p in each.slices() + each.dev()]
    batches: Counter[str] = Counter()
    for piece in lineage.slices():
        batches[piece.batch] += piece.size
    return Candidate(
        track=TRACK,
        system=system,
        lineage=lineage.model_dump(mode="json"),
        batches=dict(batches),
        tuned_on=sorted({piece.batch for piece in lineage.dev()}),
        components={name: model.pairs for name, model in lineage.models.items()},
        live=live.id if live else None,
        trial=plan_trial(graph, selection, request, system, live, seen),
        settings=settings,
        test=plan_test(graph, selection, settings, system, retune),
        weights=lineage.tuned.ref if lineage.tuned else None,
        warnings=warnings,
    )


def pending_pairs(snapshot: Snapshot, live: Lineage | None) -> int:
    """Before the first release, all the in-domain pairs are waiting."""
    if live is None:
        return sum(batch.pairs for batch in snapshot.active("train", domain="in"))
    selection = Selection(snapshot, live.sample)
    return size_of(selection.parallel(arrivals(selection, live)))


def outgrown(settings: Settings, lineage: Lineage) -> list[str]:
    if lineage.tuned is None:
        return []
    now, then = _nightly_pairs(settings, lineage), lineage.tuned.new_pairs
    if now <= max(_OUTGROWN_FACTOR * then, then + _OUTGROWN_PAIRS):
        return []
    return [
        f"NEW has grown to {now:,} pairs, but its weights were tuned at {then:,}. "
        "A slow update is due."
    ]


def _quick(
    graph: Graph, snapshot: Snapshot, settings: Settings, request: Request, base: Lineage
) -> Lineage:
    selection = Selection(snapshot, base.sample)
    lineage = plan_quick(graph, selection, settings, base)
    if _must_tune(request, lineage) and not _dev(selection, lineage):
        unseen = selection.parallel(arrivals(selection, base))
        sample = first_sample(snapshot, settings.held_out, base.sample, unseen)
        lineage = plan_quick(graph, Selection(snapshot, sample), settings, base)
    return lineage


def _must_tune(request: Request, lineage: Lineage) -> bool:
    asked = request.kind != "quick" or request.tune
    return asked or lineage.tuned is None or lineage.tuned.features != list(lineage.models)


def _dev(selection: Selection, lineage: Lineage) -> list[Slice]:
    others = lineage.slices() + selection.held_out("test")
    return selection.unlike(selection.held_out("dev"), others)


def _dev_was_withdrawn(selection: Selection, lineage: Lineage) -> bool:
    """Tuning may keep the weights that it starts from, and so what such pairs taught."""
    dev = lineage.dev()
    active = {batch.id for batch in selection.snapshot.batches if batch.state == "active"}
    if any(piece.batch not in active for piece in dev):
        return True
    return size_of(selection.unlike(dev, selection.held_out("test"))) < size_of(dev)


def _inherited_weights(
    selection: Selection, request: Request, lineage: Lineage, live: Lineage | None
) -> Tuned | None:
    """Where a slow update's tuning starts. From the defaults, it may end worse than last week's."""
    if request.kind != "slow" or request.full or not (live and live.tuned):
        return None
    alike = (
        live.settings == lineage.settings
        and live.imported == lineage.imported
        and live.decoder == lineage.decoder
        and set(lineage.models) <= set(live.tuned.features)
    )
    return live.tuned if alike and not _dev_was_withdrawn(selection, live) else None


def _tuned(
    graph: Graph,
    selection: Selection,
    settings: Settings,
    lineage: Lineage,
    dev: list[Slice],
    inherited: Tuned | None,
) -> Lineage:
    needs, spec = _system(settings, lineage)
    needs |= Recipes(graph, selection.snapshot, settings, lineage.text.options).tokens(dev)
    spec |= settings.tuning.model_dump() | {"data": dev, "tool": settings.toolchain_of("tune")}
    made_from = content_name([spec, {name: needs[name] for name in needs if name != "weights"}])
    # Tuning on from its own result would make a release of every slow update, new data or none.
    if inherited and inherited.ref != f"tune/{made_from}":
        if inherited.made_from == made_from:
            return lineage.model_copy(update={"tuned": inherited})
        needs["weights"] = inherited.ref
    tuned = Tuned(
        ref=graph.add("tune", "", size_of(dev), needs, **spec),
        made_from=made_from,
        features=list(lineage.models),
        dev=dev,
        new_pairs=_nightly_pairs(settings, lineage),
    )
    return lineage.model_copy(update={"tuned": tuned})


def _with_tuned_tier(
    graph: Graph, selection: Selection, settings: Settings, lineage: Lineage, dev: list[Slice]
) -> Lineage:
    priors, iterations, ref = _tier_priors(settings, lineage), settings.live.tuning_iterations, None
    if priors and settings.live.tier and iterations:
        needs, spec = _system(settings, lineage)
        needs |= Recipes(graph, selection.snapshot, settings, lineage.text.options).tokens(dev)
        spec |= settings.tuning.model_dump() | {"data": dev, "iterations": iterations}
        ref = graph.add("live", "", size_of(dev), needs | priors, **spec)
    return lineage.model_copy(update={"tier_weights": ref})


def _tier_priors(settings: Settings, lineage: Lineage) -> dict[str, Ref]:
    """What the live tier's aligner starts from. With none, the system has no tier."""
    if not lineage.decoder == settings.toolchain_of("align") == "embedded":
        return {}
    refs = lineage.alignments.out_priors + lineage.alignments.in_priors
    return {f"priors{number}": ref for number, ref in enumerate(refs)}


def _system(settings: Settings, lineage: Lineage) -> tuple[dict[str, Ref], dict[str, Any]]:
    needs = {name: model.ref for name, model in lineage.models.items()}
    needs["casing"] = lineage.text.casing
    if lineage.tuned:
        needs["weights"] = lineage.tuned.ref
    return needs, {
        "models": {n: {"role": m.role, "options": m.options} for n, m in lineage.models.items()},
        "search": settings.search.model_dump(),
        "imported_weights": lineage.imported_weights,
        "about": {
            "track": TRACK,
            "source": settings.source,
            "target": settings.target,
            "casing": settings.casing,
            "tokenizer_options": lineage.text.options,
            "decoder": lineage.decoder,
        },
    }


def _why_no_dev(selection: Selection, settings: Settings) -> str:
    if dev := selection.held_out("dev"):
        if selection.unlike(dev, selection.held_out("test")):
            return "the live release was trained on all the dev pairs. Run `freshmt slow`"
        return "all the dev pairs are also test pairs. Add others with `freshmt add --role dev`"
    sampling = (
        f"add {10 * MIN_DEV} in-domain pairs" if settings.held_out.dev else "raise `held_out.dev`"
    )
    return (
        "there are no dev pairs to tune on. Add some with `freshmt add --role dev`, "
        f"or {sampling} and run `freshmt slow`"
    )


def _nightly_pairs(settings: Settings, lineage: Lineage) -> int:
    """The size of the component that quick updates grow."""
    model = "lm" if settings.update == "lm" else "table"
    parts = next(parts for parts in components(settings, model).values() if NEW in parts)
    return sum(size_of(lineage.parts[part]) for part in (OUT, IN, NEW) if part in parts)


def _waiting_settings(settings: Settings, base: Lineage) -> list[str]:
    changed = [k for k, value in fixed_settings(settings).items() if base.settings[k] != value]
    if not changed:
        return []
    return [
        f"The live release was built with other settings ({', '.join(changed)}). "
        "Those in config.yaml take effect at the next slow update."
    ]
