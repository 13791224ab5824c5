"""What the name of a plain text file says that it holds: `day1.en`, `day1_fr.txt`, `day1.pe`."""

import re
from pathlib import Path

from freshmt.store.formats.labels import MT, label_of
from freshmt.store.formats.languages import SOURCE, TARGET
from freshmt.store.textfile import unpacked_name


def side_named(file: Path, source: str, target: str) -> tuple[str, int] | None:
    """The rest of the name, which its partners share, and SOURCE, TARGET or MT."""
    stem, dot, end = re.sub(r"(?i)\.txt$", "", unpacked_name(file).name).rpartition(".")
    if end in (source, target):  # the usual case, which needs no list of languages
        return stem, (source, target).index(end)
    words = re.split(r"(?<=[-_ ])", end)
    if {source.lower(), target.lower()} <= {word.strip("-_ ").lower() for word in words}:
        return None  # export_en_fr.txt has both
    for start in range(max(len(words) - 3, 0), len(words)):
        label = label_of("".join(words[start:]), source, target)
        if label and label.holds in (SOURCE, TARGET, MT):
            return (stem + dot + "".join(words[:start]))[:-1], label.holds
    return None
