"""What the name of a plain text file says that it holds: `day1.en`, `day1_fr.txt`, `day1.pe`."""

import re
from pathlib import Path

from freshmt.store.formats.labels import MT, label_of
from freshmt.store.formats.languages import SOURCE, TARGET
from freshmt.store.textfile import unpacked_name

_USUAL = {"src": SOURCE, "source": SOURCE, "mt": MT, "pe": TARGET, "tgt": TARGET, "target": TARGET}


def usual_side(file: Path, source: str, target: str) -> int | None:
    """By the commonest endings alone, which need no list of languages to be loaded."""
    return (_USUAL | {source.lower(): SOURCE, target.lower(): TARGET}).get(_parts(file)[2].lower())


def _parts(file: Path) -> tuple[str, str, str]:
    return re.sub(r"(?i)\.txt$", "", unpacked_name(file).name).rpartition(".")


def side_named(file: Path, source: str, target: str) -> tuple[str, int] | None:
    """The rest of the name, which its partners share, and SOURCE, TARGET or MT."""
    stem, dot, end = _parts(file)
    if (side := usual_side(file, source, target)) is not None:
        return stem, side
    words = re.split(r"(?<=[-_ ])", end)
    if {source.lower(), target.lower()} <= {word.strip("-_ ").lower() for word in words}:
        return None  # export_en_fr.txt has both
    for start in range(max(len(words) - 3, 0), len(words)):
        label = label_of("".join(words[start:]), source, target)
        if label and label.holds in (SOURCE, TARGET, MT):
            return (stem + dot + "".join(words[:start]))[:-1], label.holds
    return None
