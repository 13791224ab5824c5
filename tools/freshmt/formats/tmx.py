"""TMX. The sides are chosen by language tag, whatever their order or any third language."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from freshmt.errors import InputError
from freshmt.formats.inline import segment_text
from freshmt.formats.languages import SOURCE, TARGET, Sides
from freshmt.formats.units import Reading, Unit
from freshmt.formats.xml_stream import Found

XML_LANG = "http://www.w3.org/XML/1998/namespace}lang"

_MOST_ALTERNATIVES = 20


def tmx_units(found: Found, path: Path, reading: Reading, sides: Sides) -> Iterator[Unit]:
    unit, line, _ = found
    best: list[list[tuple[str, str]]] = [[], []]
    ranks, others, machine = [0, 0], [], False
    for variant in unit.findall("tuv"):
        tag = variant.get(XML_LANG) or variant.get("lang") or ""
        text = " ".join(map(segment_text, variant.findall("seg")))
        if not (fit := sides.of(tag)):
            others.append((tag or "no language", text))
            continue
        side, rank = fit
        if rank > ranks[side]:
            best[side], ranks[side] = [], rank
        if rank == ranks[side]:
            best[side].append((tag, text))
            machine = machine or _is_machines(variant.attrib)
    if not all(best):
        texts = [side[0][1] if side else "" for side in best]
        missing = " or ".join(
            n for n, s in zip((reading.source, reading.target), best, strict=True) if not s
        )
        present = ", ".join(sorted({f"{tag:.20}" for tag, _ in others})[:3])
        source = texts[SOURCE] or (others[0][1] if others and not texts[TARGET] else "")
        yield Unit(
            source, texts[TARGET], line, f"no {missing} text" + f" (but {present})" * bool(others)
        )
        return
    for variants in best:
        if (
            len(variants) > 1
            and len(tags := {t.lower().replace("_", "-") for t, _ in variants}) > 1
        ):
            raise InputError(
                f"{path}, line {line}: a unit has both {' and '.join(sorted(tags))}. "
                "Choose with --languages SOURCE,TARGET."
            )
        sides.use(variants[0][0])
    fault = reading.draft() if machine or _is_machines(unit.attrib) else None
    if len(best[SOURCE]) * len(best[TARGET]) > _MOST_ALTERNATIVES:
        best, fault = [side[:1] for side in best], "too many alternatives"
    for (_, source), (_, target) in product(*best):
        yield Unit(source, target, line, fault)


def _is_machines(attributes: dict[str, str]) -> bool:
    """By Trados's convention, the user `MT!` is a machine."""
    return attributes.get("changeid", attributes.get("creationid")) == "MT!"
