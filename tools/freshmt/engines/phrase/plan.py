"""The plan of the phrase-based engine: a pure function of snapshot, settings and request."""

from msgspec.structs import asdict, replace

from freshmt.config.settings import Settings
from freshmt.corpus.sampling import MIN_DEV, first_sample
from freshmt.corpus.selection import Selection
from freshmt.corpus.slices import Slice, size_of
from freshmt.engines.interface import Candidate, Planning, Request
from freshmt.engines.phrase.components import plan_quick, plan_slow
from freshmt.engines.phrase.engine import PhraseEngine
from freshmt.engines.phrase.lineage import (
    PhraseLineage,
    Tuned,
    fixed_settings,
)
from freshmt.engines.phrase.recipes import Recipes
from freshmt.engines.phrase.system import Composition, Member, PhraseAbout, Search, system
from freshmt.engines.phrase.tune.stages import WeightSearch, online, tune
from freshmt.engines.steps import Ref
from freshmt.errors import InputError
from freshmt.records import content_name


def plan_phrase_based(planning: Planning, base: PhraseLineage | None) -> Candidate[PhraseLineage]:
    graph, snapshot, settings, request = planning
    warnings = []
    if request.kind == "slow":
        lineage = plan_slow(planning, base)
    elif base is None:
        raise InputError(
            f"There is no live release for `{request.kind}` to build on. Run `freshmt slow` first."
        )
    else:
        warnings += _waiting_settings(settings, base)
        settings, lineage = base.settings_in_force(settings), base
        planning = planning._replace(settings=settings)
        if request.kind == "quick":
            lineage = _quick(planning, base)

    selection = Selection(snapshot, lineage.sample)
    retune = _must_tune(request, lineage)
    if retune and (dev := _dev(selection, lineage)):
        if _dev_was_withdrawn(selection, lineage):
            lineage = replace(lineage, tuned=None)
        earlier = _inherited_weights(planning, selection, lineage, base)
        lineage = replace(lineage, tuned=_tuned(planning, lineage, dev, earlier))
        if request.kind != "quick":
            lineage = replace(lineage, tier_weights=_tuned_tier(planning, lineage, dev))
    elif retune:
        no_dev = _why_no_dev(selection, settings)
        if request.kind == "tune" or request.tune:
            raise InputError(f"Cannot tune: {no_dev}.")
        warnings.append(f"The weights are not tuned: {no_dev}.")

    needs = _models(lineage) | _tier_priors(settings, lineage)
    if lineage.tier_weights:
        needs["tier_weights"] = lineage.tier_weights
    return Candidate(
        graph.add(system, _composition(settings, lineage), needs),
        lineage,
        {name: model.pairs for name, model in lineage.models.items()},
        retune,
        lineage.tuned.ref if lineage.tuned else None,
        warnings,
    )


def _quick(planning: Planning, base: PhraseLineage) -> PhraseLineage:
    _, snapshot, settings, request = planning
    selection = Selection(snapshot, base.sample)
    lineage = plan_quick(planning, selection, base)
    if _must_tune(request, lineage) and not _dev(selection, lineage):
        unseen = selection.parallel(selection.arrivals(base.slices()))
        sample = first_sample(snapshot, settings.held_out, base.sample, unseen)
        lineage = plan_quick(planning, Selection(snapshot, sample), base)
    return lineage


def _must_tune(request: Request, lineage: PhraseLineage) -> bool:
    asked = request.kind != "quick" or request.tune
    return asked or lineage.tuned is None or lineage.tuned.features != list(lineage.models)


def _dev(selection: Selection, lineage: PhraseLineage) -> list[Slice]:
    others = lineage.slices() + selection.held_out("test")
    return selection.unlike(selection.held_out("dev"), others)


def _dev_was_withdrawn(selection: Selection, lineage: PhraseLineage) -> bool:
    """Tuning may keep the weights that it starts from, and so what such pairs taught."""
    dev = lineage.dev()
    active = {batch.id for batch in selection.snapshot.batches if batch.state == "active"}
    if any(piece.batch not in active for piece in dev):
        return True
    return size_of(selection.unlike(dev, selection.held_out("test"))) < size_of(dev)


def _inherited_weights(
    planning: Planning, selection: Selection, lineage: PhraseLineage, live: PhraseLineage | None
) -> Tuned | None:
    """Where a slow update's tuning starts. From the defaults, it may end worse than last week's."""
    _, _, settings, request = planning
    if request.kind != "slow" or request.full or not (live and live.tuned):
        return None
    alike = (
        fixed_settings(live.settings_in_force(settings)) == lineage.settings
        and live.imported == lineage.imported
        and live.decoder == lineage.decoder
        and set(lineage.models) <= set(live.tuned.features)
    )
    return live.tuned if alike and not _dev_was_withdrawn(selection, live) else None


def _tuned(
    planning: Planning, lineage: PhraseLineage, dev: list[Slice], inherited: Tuned | None
) -> Tuned:
    spec, needs = _weight_search(planning, lineage, dev)
    made_from = content_name([spec, {name: needs[name] for name in needs if name != "weights"}])
    # Tuning on from its own result would make a release of every slow update, new data or none.
    if inherited and inherited.ref != f"tune/{made_from}":
        if inherited.made_from == made_from:
            return inherited
        needs["weights"] = inherited.ref
    ref = planning.graph.add(tune, spec, needs, pairs=size_of(dev))
    return Tuned(
        ref, list(lineage.models), dev, lineage.nightly_pairs(planning.settings), made_from
    )


def _tuned_tier(planning: Planning, lineage: PhraseLineage, dev: list[Slice]) -> Ref | None:
    settings = planning.settings
    priors, iterations = _tier_priors(settings, lineage), settings.live.tuning_iterations
    if not (priors and settings.live.tier and iterations and lineage.decoder == "embedded"):
        return None
    spec, needs = _weight_search(planning, lineage, dev)
    spec = replace(spec, tool="embedded", iterations=iterations)
    return planning.graph.add(online, spec, needs | priors, pairs=size_of(dev))


def _tier_priors(settings: Settings, lineage: PhraseLineage) -> dict[str, Ref]:
    """What the tier's aligner starts from. With none, the system has no tier."""
    all_embedded = lineage.decoder == settings.toolchain_of("align") == "embedded"
    if not (all_embedded or lineage.decoder == "moses"):
        return {}
    return {f"priors{number}": ref for number, ref in enumerate(lineage.alignments.priors)}


def _models(lineage: PhraseLineage) -> dict[str, Ref]:
    needs = {name: model.ref for name, model in lineage.models.items()}
    needs["casing"] = lineage.text.casing
    return needs | ({"weights": lineage.tuned.ref} if lineage.tuned else {})


def _composition(settings: Settings, lineage: PhraseLineage) -> Composition:
    about = PhraseAbout(
        PhraseEngine.name,
        settings.source,
        settings.target,
        lineage.text.options,
        casing=settings.casing,
        decoder=lineage.decoder,
    )
    members = {name: Member(model.role, model.options) for name, model in lineage.models.items()}
    search = Search(**settings.search.model_dump())
    return Composition(members, search, lineage.imported_weights, about)


def _weight_search(
    planning: Planning, lineage: PhraseLineage, dev: list[Slice]
) -> tuple[WeightSearch, dict[str, Ref]]:
    settings, tokens = planning.settings, Recipes(planning, lineage.text).tokens(dev)
    fields = asdict(_composition(settings, lineage)) | settings.tuning.model_dump()
    spec = WeightSearch(**fields, data=dev, tool=settings.toolchain_of("tune"))
    return spec, _models(lineage) | tokens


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


def _waiting_settings(settings: Settings, base: PhraseLineage) -> list[str]:
    given = {k: v for k, v in fixed_settings(settings).items() if k in settings.model_fields_set}
    built = fixed_settings(base.settings_in_force(settings))
    changed = [key for key, value in given.items() if built[key] != value]
    if not changed:
        return []
    return [
        f"The live release was built with other settings ({', '.join(changed)}). "
        "Those in config.yaml take effect at the next slow update."
    ]
