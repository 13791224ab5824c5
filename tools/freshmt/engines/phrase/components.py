"""Plans the tables and language models of a slow and of a quick update."""

from msgspec.structs import replace

from freshmt.config.settings import Settings
from freshmt.corpus.imported import ImportedSystem
from freshmt.corpus.sampling import renew_sample
from freshmt.corpus.selection import Selection, whole
from freshmt.corpus.slices import Slice, joined, size_of, split_newest
from freshmt.engines.interface import Planning
from freshmt.engines.phrase.align.plan import align_for_quick, align_for_slow
from freshmt.engines.phrase.lineage import (
    IN,
    NEW,
    OUT,
    Alignments,
    Component,
    PhraseLineage,
    Text,
    components,
    fixed_settings,
    updates_quickly,
)
from freshmt.engines.phrase.recipes import Recipes
from freshmt.errors import InputError
from freshmt.records import content_name
from freshmt.text.tokenizer import REVISION

REORDERING = "LexicalReordering0"


def plan_slow(planning: Planning, live: PhraseLineage | None) -> PhraseLineage:
    _, snapshot, settings, request = planning
    imported = snapshot.imported or ImportedSystem({}, {}, ["-a"], {})
    if not imported.id and not any(batch.pairs for batch in snapshot.active("train")):
        raise InputError("There is nothing to train on. Add pairs with `freshmt add`.")
    text = Text(imported.tokenizer_options, "", settings.protected, REVISION)
    recipes = Recipes(planning, text)
    sample = renew_sample(snapshot, settings.held_out, live.sample if live else request.sample)
    selection = Selection(snapshot, sample)

    out = selection.trainable(whole(snapshot.active("train", "mono", domain="out")))
    in_domain = selection.trainable(whole(snapshot.active("train", domain="in")))
    mono = selection.trainable(whole(snapshot.active("mono", domain="in")))
    older, reserve = split_newest(in_domain, min(settings.reserve, size_of(in_domain) // 2))

    kept = live if live and not request.full and live.imported == (imported.id or None) else None
    everything = out + mono + in_domain
    aligner = content_name([settings.toolchain_of("align"), text])
    is_same = kept and replace(kept.text, casing="") == text
    casing = kept.text.casing if kept and is_same else recipes.casing(everything, imported.casing)
    known = Alignments(made_by=aligner)
    if kept and kept.alignments.made_by == aligner:
        known = kept.alignments
    lineage = PhraseLineage(
        settings=fixed_settings(settings),
        decoder=settings.decoder,
        imported=imported.id or None,
        imported_weights=imported.weights,
        text=replace(text, casing=casing),
        parts={OUT: out, IN: mono + older, NEW: reserve},
        sample=sample,
        alignments=align_for_slow(recipes, known, selection.parallel(out), in_domain),
        models={name: recipes.imported(m) for name, m in imported.models.items()},
        tuned=None,
    )
    return _with_components(recipes, selection, settings, lineage, nightly=False)


def plan_quick(planning: Planning, selection: Selection, base: PhraseLineage) -> PhraseLineage:
    recipes, settings = Recipes(planning, base.text), planning.settings
    # Its rows are chosen afresh, as one that was replaced or retracted may be back in force.
    new = selection.trainable(piece._replace(skip=()) for piece in base.parts[NEW])
    new += selection.arrivals(base.slices())
    alignments = base.alignments
    if updates_quickly(settings, "table"):
        in_domain = selection.parallel(joined(selection.trainable(base.parts[IN]) + new))
        out = selection.parallel(selection.still_there(base.parts[OUT]))
        alignments = align_for_quick(recipes, alignments, out, in_domain)
    lineage = replace(
        base, parts=base.parts | {NEW: new}, sample=selection.sample, alignments=alignments
    )
    return _with_components(recipes, selection, settings, lineage, nightly=True)


def _with_components(
    recipes: Recipes,
    selection: Selection,
    settings: Settings,
    lineage: PhraseLineage,
    nightly: bool,
) -> PhraseLineage:
    """Replace all the components, or the `nightly` ones. One left with no data is dropped."""
    models: dict[str, Component] = dict(lineage.models)
    for model in ("table", "lm"):
        chosen = {}
        for name, parts in components(settings, model).items():
            if not nightly or (NEW in parts and updates_quickly(settings, model)):
                data = joined(selection.trainable(p for part in parts for p in lineage.parts[part]))
                chosen[name] = selection.parallel(data) if model == "table" else data
        for name, data in sorted(chosen.items(), key=lambda item: -size_of(item[1])):
            feature = model.title() + name
            if not data:
                models.pop(feature, None)
            elif model == "lm":
                models[feature] = recipes.lm(name.upper(), data, lineage.text)
            else:
                models |= _table(recipes, lineage, models, name, data)
    if not any(model.role == "table" for model in models.values()):
        raise InputError("No pairs are left to train on. Add some with `freshmt add`.")
    return replace(lineage, models=dict(sorted(models.items())))


def _table(
    recipes: Recipes,
    lineage: PhraseLineage,
    models: dict[str, Component],
    name: str,
    data: list[Slice],
) -> dict[str, Component]:
    feature = f"Table{name}"
    links = {piece.batch: lineage.alignments.batches[piece.batch].ref for piece in data}
    made_from = content_name([data, links])
    if feature in models and models[feature].made_from == made_from:
        return {}
    # The largest table is planned first, and brings the reordering table.
    first = not any(model.role == "reordering" for model in models.values())
    table, reordering = recipes.table(name.upper(), data, lineage.text, links, first)
    table = replace(table, made_from=made_from)
    return {feature: table} | ({REORDERING: reordering} if reordering else {})
