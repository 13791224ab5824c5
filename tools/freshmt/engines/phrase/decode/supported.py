"""The part of moses.ini that the embedded decoder follows. All else is refused by name."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from freshmt import _native
from freshmt.engines.phrase.decode.ini import Feature, MosesIni
from freshmt.engines.phrase.decode.results import Weights
from freshmt.errors import InputError

TABLE = "PhraseDictionaryMemory"
REORDERING = "LexicalReordering"
LM = "KENLM"
UNKNOWN_WORDS = "UnknownWordPenalty"
# These have no model and one value. A system has each at most once.
PENALTIES = ["Distortion", "WordPenalty", "PhrasePenalty", UNKNOWN_WORDS]

_COUNT = "[0-9]{1,7}"
_POSITIVE = "[1-9][0-9]{0,6}"

# For each feature, its options and a pattern for their values.
_FACTORS = {"input-factor": "0", "output-factor": "0"}
_OPTIONS: dict[str, dict[str, str]] = {
    TABLE: {"path": ".+", "num-features": "[1-9][0-9]?", "table-limit": _COUNT, **_FACTORS},
    REORDERING: {
        "path": ".+",
        "num-features": "6",
        "type": "(wbe-|phrase-)?msd-bidirectional-fe(-allff)?",
        **_FACTORS,
    },
    LM: {"path": ".+", "factor": "0", "order": _COUNT, "lazyken": ".+", "load": ".+"},
    **{kind: {} for kind in PENALTIES},
}
_REQUIRED = {TABLE: ["path", "num-features"], REORDERING: ["path", "type"], LM: ["path"]}

# For each section of one value, a pattern for it and the same in words.
_SECTIONS = {
    "input-factors": ("0", "0"),
    "output-factors": ("0", "0"),
    "inputtype": ("0", "0"),
    "search-algorithm": ("[01]", "0 or 1"),
    "distortion-limit": (f"-1|{_COUNT}", f"0 to {_native.MAX_DISTORTION}, or -1"),
    "cube-pruning-pop-limit": (_POSITIVE, "1 to 9999999"),
    "stack": (_POSITIVE, "1 to 9999999"),
    "max-phrase-length": (_POSITIVE, "1 to 9999999"),
    "threads": ("all|[1-9][0-9]{0,2}", "1 to 999, or all"),
    "verbose": (_COUNT, "a whole number"),
}


@dataclass(frozen=True)
class SearchLimits:
    distortion: int
    pops: int
    stack: int
    phrase_length: int


def check_ini(ini: MosesIni, path: Path) -> None:
    """Raise an InputError, naming `path`, unless the embedded decoder can follow all of `ini`."""
    try:
        for feature in ini.features:
            _check_feature(feature)
        _check_feature_set(ini.features)
        _check_sections(ini)
        check_weights(ini.features, ini.weights)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def check_weights(features: list[Feature], weights: Weights) -> None:
    for name in weights.keys() - {feature.name for feature in features}:
        raise InputError(f"there is a weight for {name}, but no such feature. Remove the weight.")
    for feature in features:
        values = feature_weights(feature, weights)
        if len(values) != value_count(feature):
            raise InputError(
                f"{feature.name} has {len(values)} weight(s). Give it {value_count(feature)}."
            )
        if not all(abs(value) <= 1e6 for value in values):
            raise InputError(f"{feature.name} has a weight that is not within ±1e6. Correct it.")


def value_count(feature: Feature) -> int:
    return int(feature.options.get("num-features", 6 if feature.kind == REORDERING else 1))


def feature_weights(feature: Feature, weights: Weights) -> list[float]:
    return weights.get(feature.name, [1.0] if feature.kind == UNKNOWN_WORDS else [])


def search_limits(ini: MosesIni) -> SearchLimits:
    """The limits of a checked ini, with Moses's defaults."""

    def value(section: str, default: int) -> int:
        return int(ini.sections.get(section, [default])[0])

    distortion = value("distortion-limit", -1)
    stack = value("stack", 200)
    # Moses's algorithm 0 has no pop limit: there, only the stack size widens the search.
    pops = 1000 if value("search-algorithm", 0) == 1 else max(1000, 5 * stack)
    return SearchLimits(
        _native.MAX_DISTORTION if distortion < 0 else distortion,
        value("cube-pruning-pop-limit", pops),
        stack,
        value("max-phrase-length", 20),
    )


def _check_feature(feature: Feature) -> None:
    if feature.kind not in _OPTIONS:
        raise InputError(
            f"the embedded decoder lacks the feature {feature.kind}. It has "
            f"{', '.join(_OPTIONS)}. Use these, or decode with Moses."
        )
    for key, value in feature.options.items():
        pattern = _OPTIONS[feature.kind].get(key)
        if pattern is None or not re.fullmatch(pattern, value):
            raise InputError(
                f"the embedded decoder lacks {key}={value} of {feature.name}. "
                "Change it, or decode with Moses."
            )
    for key in _REQUIRED.get(feature.kind, []):
        if key not in feature.options:
            raise InputError(f"{feature.name} has no {key}=. Add it.")


def _check_feature_set(features: list[Feature]) -> None:
    names = Counter(feature.name for feature in features)
    penalties = Counter(feature.kind for feature in features if feature.kind in PENALTIES)
    for name, count in [*names.items(), *penalties.items()]:
        if count > 1:
            raise InputError(f"the feature {name} appears {count} times. Keep one.")
    if not any(feature.kind == TABLE for feature in features):
        raise InputError(f"there is no phrase table. Add a {TABLE} feature.")


def _check_sections(ini: MosesIni) -> None:
    for section, lines in ini.sections.items():
        if section == "mapping":
            _check_mapping(lines, sum(feature.kind == TABLE for feature in ini.features))
        elif section not in _SECTIONS:
            raise InputError(
                f"the embedded decoder lacks [{section}]. Remove it, or decode with Moses."
            )
        else:
            pattern, allowed = _SECTIONS[section]
            value = " ".join(lines)
            if not re.fullmatch(pattern, value) or (
                section == "distortion-limit" and int(value) > _native.MAX_DISTORTION
            ):
                raise InputError(f"[{section}] is '{value}'. The embedded decoder takes {allowed}.")


def _check_mapping(lines: list[str], tables: int) -> None:
    """Each table must be a decoding path by itself. `T 0` is short for `0 T 0`."""
    steps = [["0", *line.split()][-3:] if line.startswith("T") else line.split() for line in lines]
    numbers = sorted(str(number) for number in range(tables))
    if not (
        all(len(step) == 3 and step[1] == "T" for step in steps)
        and sorted(step[0] for step in steps) == sorted(step[2] for step in steps) == numbers
    ):
        raise InputError(
            f"[mapping] is '{'; '.join(lines)}'. The embedded decoder takes one path for each of "
            f"the {tables} table(s), on a line each: 0 T 0; 1 T 1; and so on."
        )
