"""What a column's heading, or a file's name, says that it holds."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from freshmt.formats.languages import SOURCE, TARGET, side_if_tag, tags_named, words_of
from freshmt.textfile import unpacked_name

MT, SOURCE_LANGUAGE, TARGET_LANGUAGE, FUZZY, CORRECTED = 2, 3, 4, 5, 6

_LONGEST_LABEL = 60
_TAG = re.compile(r"(?i)(?!\w+[-_](mt|pe|id|qa|tm)$)[a-z]{2,3}([-_]\w{2,4})?|es[-_]pe|mt[-_]mt")
_ROLES = {
    "pe": r"pe|mtpe|post ?edit(ed|ing|s)?( mt| machine translation| output)?",
    "mt": r"(raw )?(n?mt|machine translat(ion|ed))( output| translation)?|hyp(othesis)?",
    "corrected": r"correct(ed|ions?)|revisions?|edited|final|reviewed|revised",
    "source": r"source|src|original|msgid|quelle|quelltext|ausgangstext|origen",
    "target": r"target|tgt|trg|translations?|translated|ref|reference|msgstr"
    r"|ziel|zieltext|übersetzung|cible|traduction|destino|traducción",
    "language": r"lang(uage)?( code)?|locale",
    "filler": r"text[seo]?|segments?|sentences?|strings?|content",
}
_ROLE = re.compile(rf"\b(?:{'|'.join(f'(?P<{r}>{words})' for r, words in _ROLES.items())})\b")


class Label(NamedTuple):
    holds: int
    # Of two labels for one side, the higher wins: a post-edit, then the closer language.
    rank: tuple[int, ...] = ()
    tag: str = ""


@lru_cache(maxsize=4096)
def _label(text: str, source: str, target: str) -> Label | None:
    text = unicodedata.normalize("NFKC", text).strip()
    # Before the roles, since `mt` is Maltese, and `es-PE` the Spanish of Peru.
    is_tag = text.lower().replace("_", "-") in (source.lower(), target.lower()) or _TAG.fullmatch(
        text
    )
    if is_tag and (fit := side_if_tag(text, source, target)):
        return Label(fit[0], (0, fit[1]), text)
    spaced = " ".join(words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))
    roles = {match.lastgroup for match in _ROLE.finditer(spaced)} - {"filler"}
    rest = _ROLE.sub(" ", spaced).split()
    edited = int("pe" in roles or "corrected" in roles)
    if rest:
        tags = ["-".join(rest)]
        if rest[1:] in (["id"], ["qa"], ["tm"]) and rest[0] != "id":  # not countries
            return None
        if not side_if_tag(tags[0], source, target):
            tags = list(tags_named(rest, (source, target)))
        for tag in tags:
            if fit := side_if_tag(tag, source, target):
                return Label(MT if "mt" in roles else fit[0], (edited, fit[1]), tag)
        return Label(FUZZY) if spaced == "fuzzy" else None
    if "language" in roles:
        sides = {"source": Label(SOURCE_LANGUAGE), "target": Label(TARGET_LANGUAGE)}
        return next((label for role, label in sides.items() if role in roles), None)
    if "mt" in roles:
        return Label(MT)
    if "pe" in roles:
        return Label(TARGET, (1, 0))
    if roles == {"source"}:
        # A column `original` beside `source` is more likely a file's name.
        return Label(SOURCE, (0, -("original" in spaced)))
    if roles - {"corrected"} == {"target"}:
        return Label(TARGET, (edited, -("ref" in spaced)))
    # Text, or a flag, or a reviewer's name.
    return Label(CORRECTED) if roles == {"corrected"} else None


def label_of(text: str, source: str, target: str) -> Label | None:
    if len(text) > _LONGEST_LABEL or text.count(" ") > 6:
        return None
    return _label(text, source, target)


def best_labelled(names: Sequence[str], source: str, target: str) -> dict[int, list[int]]:
    """For each kind of content, the places of the names that fit it best. Several are a tie."""
    labels = {i: label for i, name in enumerate(names) if (label := label_of(name, source, target))}
    best = {}
    for holds in {label.holds for label in labels.values()}:
        ranks = {i: label.rank for i, label in labels.items() if label.holds == holds}
        best[holds] = [i for i, rank in ranks.items() if rank == max(ranks.values())]
    return best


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
