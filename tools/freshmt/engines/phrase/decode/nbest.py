"""Moses's n-best lines: `0 ||| text ||| LM0= -7.1 TM0= -1 -2 ||| score`, then optional fields."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from freshmt.engines.phrase.decode.results import Hypothesis, NBestLists
from freshmt.errors import InputError
from freshmt.textfile import user_lines


def format_entry(index: int, hypothesis: Hypothesis) -> str:
    features = " ".join(
        f"{name}= {' '.join(f'{value:g}' for value in values)}"
        for name, values in hypothesis.features.items()
    )
    # Moses ends every word with a space, the last one too.
    text = f"{hypothesis.text} " if hypothesis.text else ""
    return f"{index} ||| {text} ||| {features} ||| {hypothesis.score:g}"


def read_nbest(path: Path) -> Iterator[tuple[int, Hypothesis]]:
    """Each entry, with the number of its sentence."""
    for number, line in enumerate(user_lines(path), 1):
        if not line.strip():
            continue
        try:
            yield _parse_entry(line)
        except ValueError as error:
            raise InputError(
                f"{path}, line {number}: not an n-best entry ({error}). "
                "Expected 'sentence ||| text ||| Name= values ||| score'."
            ) from error


def gather(entries: Iterable[tuple[int, Hypothesis]]) -> NBestLists:
    """The entries in bulk. Columns follow the first; a feature that an entry omits counts as 0."""
    import numpy as np  # Here, so that printing a list does not pay for the import.

    listed = list(entries)
    columns = {name: len(values) for _, entry in listed for name, values in entry.features.items()}
    rows = [
        [value for name, size in columns.items() for value in entry.features.get(name, [0] * size)]
        for _, entry in listed
    ]
    width = sum(columns.values())
    if any(len(row) != width for row in rows):
        raise InputError("The n-best entries differ in their features. Use one decoder's lists.")
    return NBestLists(
        columns,
        np.array([index for index, _ in listed], dtype=np.int32),
        [entry.text for _, entry in listed],
        np.array(rows, dtype=np.float32).reshape(len(rows), width),
    )


def _parse_entry(line: str) -> tuple[int, Hypothesis]:
    index, text, features, score, *optional = line.split("|||")
    links: list[tuple[int, int]] = []
    phrases: list[tuple[int, int, int]] = []
    for item in " ".join(optional).split():
        # A phrase is `0-1=0-2` or `2=3`; a word link is `0-0`.
        source, is_phrase, target = item.partition("=")
        positions = [int(position) for position in source.split("-")]
        if is_phrase:
            phrases.append((positions[0], positions[-1], int(target.partition("-")[0])))
        else:
            source_word, target_word = positions
            links.append((source_word, target_word))
    return int(index), Hypothesis(
        text.strip(" "), float(score), _parse_features(features), links, phrases
    )


def _parse_features(field: str) -> dict[str, list[float]]:
    features: dict[str, list[float]] = {}
    values = None
    for word in field.split():
        if word.endswith("="):
            values = features.setdefault(word[:-1], [])
        elif values is None:
            raise ValueError(f"'{word}' comes before any feature name")
        else:
            values.append(float(word))
    return features
