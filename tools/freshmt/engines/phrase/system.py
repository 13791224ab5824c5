"""A phrase-based system is a folder: models, casing, weights and a moses.ini."""

from pathlib import Path

from freshmt.corpus.imported import Role
from freshmt.engines.phrase.align.stages import priors_of
from freshmt.engines.phrase.decode.ini import Feature, MosesIni
from freshmt.engines.phrase.decode.results import Weights
from freshmt.engines.phrase.lineage import Program
from freshmt.engines.phrase.model_files import MAPPED, model_in
from freshmt.engines.phrase.online.weights import (
    DEFAULT_WEIGHTS,
    MMSAPT_WEIGHTS,
    TierWeights,
    decoder_weights,
    write_tier,
)
from freshmt.engines.release import ABOUT, About
from freshmt.engines.steps import Job, read_facts
from freshmt.files import share
from freshmt.records import Record, read_record, write_record
from freshmt.text.casing import Casing

INI = "moses.ini"
CASING_MODELS = ("casing/source.model", "casing/target.model")
REORDERING_TYPE = "wbe-msd-bidirectional-fe-allff"

_FACTORS = {"input-factor": "0", "output-factor": "0"}
_OPTIONS = {
    "table": {"num-features": "4", **_FACTORS},
    "reordering": {"num-features": "6", "type": REORDERING_TYPE, **_FACTORS},
    "lm": {"factor": "0"},
}
# Where Moses's own training starts from.
FIXED_FEATURES = {
    "UnknownWordPenalty": 1.0,
    "WordPenalty": -1.0,
    "PhrasePenalty": 0.2,
    "Distortion": 0.3,
}
_START = {"table": 0.2, "reordering": 0.3, "lm": 0.5}


class PhraseAbout(About, frozen=True, kw_only=True):
    casing: Casing
    decoder: Program


class Search(Record, frozen=True):
    pop_limit: int
    stack: int
    distortion_limit: int
    table_limit: int


class Member(Record, frozen=True):
    """One model of a system, with the options for its line of moses.ini."""

    role: Role
    options: dict[str, str]


class Composition(Record, frozen=True):
    # By feature name. The step needs each under that name.
    models: dict[str, Member]
    search: Search
    imported_weights: Weights
    about: PhraseAbout


class FoundWeights(Record, frozen=True):
    weights: Weights
    # On tokenised text, from 0 to 100.
    dev_bleu: float
    # That of each decode, starting with the initial weights'.
    history: list[float]


def system(job: Job, spec: Composition) -> None:
    ini = compose(job, spec, job.out, spec.search)
    if priors := priors_of(job):
        weights = DEFAULT_WEIGHTS if spec.about.decoder == "embedded" else MMSAPT_WEIGHTS
        if "tier_weights" in job.needs:
            weights = read_facts(job.input("tier_weights"), TierWeights).weights
        write_tier(job.out, priors, decoder_weights(ini, weights))
    for name in CASING_MODELS:
        share(job.input("casing") / Path(name).name, job.out / name)
    write_record(job.out / ABOUT, spec.about)


def read_about(system: Path) -> PhraseAbout:
    return read_record(system / ABOUT, PhraseAbout)


def compose(job: Job, spec: Composition, folder: Path, search: Search) -> MosesIni:
    models, known = spec.models, spec.imported_weights
    if "weights" in job.needs:
        known = read_facts(job.input("weights"), FoundWeights).weights
    features = [Feature(kind, f"{kind}0") for kind in FIXED_FEATURES]
    paths = _share_models(job, models, folder)
    for name, model in models.items():
        file = model_in(job.input(name), model.role)
        options = _OPTIONS[model.role] | model.options | {"path": str(paths[name])}
        if model.role == "table":
            options["table-limit"] = str(search.table_limit)
        features.append(Feature(file.kind, name, options))
    tables = sum(model.role == "table" for model in models.values())
    sections = {
        "input-factors": ["0"],
        "mapping": [f"{table} T {table}" for table in range(tables)],
        "distortion-limit": [str(search.distortion_limit)],
        "search-algorithm": ["1"],
        "cube-pruning-pop-limit": [str(search.pop_limit)],
        "stack": [str(search.stack)],
    }
    ini = MosesIni(features, _complete_weights(models, known), sections)
    ini.write(folder / INI)
    return ini


def _share_models(job: Job, models: dict[str, Member], folder: Path) -> dict[str, Path]:
    """A table that is also the reordering table gets one name, so that a copy is no larger."""
    paths: dict[str, Path] = {}
    for name in sorted(models, key=lambda name: models[name].role == "reordering"):
        role = models[name].role
        made, file = job.input(name) / role, model_in(job.input(name), role).path
        shared = paths.values() if role == "reordering" and file == MAPPED else ()
        same = [path for path in shared if (made / file).samefile(folder / path)]
        if not same:
            share(made, folder / name)
        paths[name] = same[0] if same else Path(name, file)
    return paths


def _complete_weights(models: dict[str, Member], known: Weights) -> Weights:
    """A model with no weights yet borrows them from its kind, so that the scale fits."""
    weights = {f"{kind}0": known.get(f"{kind}0", [w]) for kind, w in FIXED_FEATURES.items()}
    for name, model in models.items():
        kin = [other for other in models if models[other].role == model.role]
        size = int((_OPTIONS[model.role] | model.options).get("num-features", 1))
        lenders = [known[other] for other in kin if len(known.get(other, [])) == size]
        if len(known.get(name, [])) == size:
            weights[name] = known[name]
        elif model.role == "lm":
            # A new LM is a small one: beside tuned ones it starts low.
            total = sum(lender[0] for lender in lenders)
            weights[name] = [total / 5 if lenders else _START["lm"] / len(kin)]
        else:
            weights[name] = lenders[0] if lenders else [_START[model.role]] * size
    return weights
