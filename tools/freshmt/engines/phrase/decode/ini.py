"""Reads and writes moses.ini. Which features a decoder supports is that decoder's business."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from freshmt.engines.phrase.decode.results import Weights
from freshmt.errors import InputError
from freshmt.files import write_lines
from freshmt.textfile import user_lines

TABLE_KINDS = ("PhraseDictionaryMemory", "ProbingPT", "PhraseDictionaryCompact")


@dataclass(frozen=True)
class Feature:
    kind: str
    name: str
    options: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class MosesIni:
    features: list[Feature]
    weights: Weights
    # Every other section, such as "mapping" or "distortion-limit", with its lines.
    sections: dict[str, list[str]]

    def write(self, path: Path) -> None:
        features = [
            " ".join([f.kind, f"name={f.name}", *(f"{k}={v}" for k, v in f.options.items())])
            for f in self.features
        ]
        weights = [
            f"{name}= {' '.join(f'{value:.8g}' for value in values)}"
            for name, values in self.weights.items()
        ]
        sections = {**self.sections, "feature": features, "weight": weights}
        write_lines(path, ("\n".join([f"[{name}]", *rows, ""]) for name, rows in sections.items()))


def read_ini(path: Path) -> MosesIni:
    ini = MosesIni([], {}, {})
    unnamed: Counter[str] = Counter()
    section = None
    for number, raw in enumerate(user_lines(path), 1):
        line = raw.partition("#")[0].strip()
        try:
            if not line:
                continue
            if line.startswith("[") and line.endswith("]"):
                section = line[1:-1].strip()
            elif section is None:
                raise ValueError("text before the first [section]. Is this a moses.ini?")
            elif section == "feature":
                ini.features.append(_parse_feature(line, unnamed))
            elif section == "weight":
                ini.weights.update(_parse_weight(line))
            else:
                ini.sections.setdefault(section, []).append(line)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
    if not ini.features:
        raise InputError(
            f"{path}: no [feature] section. Convert a file from before Moses 2.0 with Moses's "
            "scripts/training/convert-moses-ini-to-v2.perl."
        )
    return ini


def _parse_feature(line: str, unnamed: Counter[str]) -> Feature:
    kind, *words = line.split()
    options = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals:
            raise ValueError(f"'{word}' is not key=value. A path here cannot contain a space.")
        options[key] = value
    if "name" in options:
        return Feature(kind, options.pop("name"), options)
    unnamed[kind] += 1
    return Feature(kind, f"{kind}{unnamed[kind] - 1}", options)


def _parse_weight(line: str) -> Weights:
    name, _, values = line.partition("=")
    try:
        numbers = [float(value) for value in values.split()]
    except ValueError:
        numbers = []
    if not numbers:
        raise ValueError(f"'{line}' is not a weight. Write it as 'Name= 0.2 0.1'.")
    return {name.strip(): numbers}
