"""The plural categories of a language, from CLDR, and the source branch for each."""

from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from freshmt.text.normalize import locale_of

_ORDER = ("zero", "one", "two", "few", "many", "other")
# The most ordinary first. Some categories hold only millions, or only fractions.
_SAMPLES = ("1", *map(str, range(3, 120)), "2", "0", "1000000", "1.5")


@dataclass(frozen=True, slots=True)
class Branch:
    selector: str
    # The selector of the source branch that it is translated from.
    source: str
    # Numbers that choose it.
    samples: tuple[str, ...] = ()


@lru_cache(maxsize=64)
def categories(language: str, ordinal: bool) -> dict[str, tuple[str, ...]]:
    """Each with its sample numbers. Empty for a language that CLDR lacks."""
    if not (locale := locale_of(language)):
        return {}
    rule = locale.ordinal_form if ordinal else locale.plural_form
    # Where 1 has no category of its own, it would bring the source's singular.
    samples = _SAMPLES if rule(1) == "one" else _SAMPLES[1:]
    chosen = {number: rule(Decimal(number)) for number in samples}
    names = (name for name in _ORDER if name in rule.tags or name == "other")
    return {name: tuple(n for n in samples if chosen[n] == name) for name in names}


def target_branches(
    selectors: list[str], language: str, ordinal: bool, offset: int, one_is_spelt_out: bool
) -> list[Branch]:
    """`one_is_spelt_out` is for a branch such as `one {A file}`, which is wrong for 21."""
    exact = {s: s for s in selectors if s.startswith("=")}
    named = [s for s in selectors if s not in exact]
    if not (target := categories(language, ordinal)):
        return [
            Branch(s, s, ("1",) if s == "one" else ("5", "6", "7")) if s in named else Branch(s, s)
            for s in selectors
        ]
    if one_is_spelt_out and not ordinal and "21" in target.get("one", ()):
        exact.setdefault(f"={1 + offset}", "one")
    branches = [Branch(selector, source) for selector, source in exact.items()]
    for name, numbers in target.items():
        free = tuple(n for n in numbers if f"={Decimal(n) + offset}" not in exact)
        if ordinal and name == "other":
            # 3 would bring the source's "#rd" to every number.
            free = tuple(sorted(free, key=lambda number: number == "3"))
        if free or name in named:
            source = _source(name, (free or numbers or ("5",))[0], named, ordinal)
            keeps_name = set(named) == set(target) and "one" not in exact.values()
            branches.append(Branch(name, name if keeps_name else source, free or numbers))
    same = {b.selector for b in branches} == set(selectors)
    return sorted(branches, key=lambda b: selectors.index(b.selector)) if same else branches


def _source(name: str, sample: str, named: list[str], ordinal: bool) -> str:
    """The source's language is not known, so its own categories must tell."""
    english = categories("en", ordinal)
    if set(named) <= set(english):
        name = next(name for name, numbers in english.items() if sample in numbers)
    elif name == "other" and sample.isdigit() and "many" in named and "few" in named:
        name = "few" if sample in ("3", "4") else "many"  # Slavic `other` is for fractions.
    return name if name in named else "other"
