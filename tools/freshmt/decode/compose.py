"""Puts finished models together as a folder with a moses.ini."""

from dataclasses import dataclass
from pathlib import Path

from freshmt.decode.ini import Feature, MosesIni
from freshmt.decode.results import Weights
from freshmt.files import share

INI = "moses.ini"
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


@dataclass(frozen=True)
class BuiltModel:
    role: str
    folder: Path
    # The feature's kind in moses.ini, and its path inside the folder.
    kind: str
    path: str
    options: dict[str, str]


def compose(
    folder: Path, models: dict[str, BuiltModel], search: dict[str, int], known: Weights
) -> MosesIni:
    features = [Feature(kind, f"{kind}0") for kind in FIXED_FEATURES]
    for name, model in models.items():
        share(model.folder, folder / name)
        options = _OPTIONS[model.role] | model.options | {"path": str(Path(name, model.path))}
        if model.role == "table":
            options["table-limit"] = str(search["table_limit"])
        features.append(Feature(model.kind, name, options))
    tables = sum(model.role == "table" for model in models.values())
    sections = {
        "input-factors": ["0"],
        "mapping": [f"{table} T {table}" for table in range(tables)],
        "distortion-limit": [str(search["distortion_limit"])],
        "search-algorithm": ["1"],
        "cube-pruning-pop-limit": [str(search["pop_limit"])],
        "stack": [str(search["stack"])],
    }
    ini = MosesIni(features, _complete_weights(models, known), sections)
    ini.write(folder / INI)
    return ini


def _complete_weights(models: dict[str, BuiltModel], known: Weights) -> Weights:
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
