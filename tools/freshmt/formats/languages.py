"""How well a language tag from a file or a client, or a name, fits one of the project's two."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from freshmt.formats.units import Reading
from freshmt.text.normalize import primary_language

if TYPE_CHECKING:
    from langcodes import Language

SOURCE, TARGET = 0, 1
# pt-PT, pt and pt-BR, for a project in pt-BR.
OTHER_REGION, SAME_LANGUAGE, EXACT = 1, 2, 3

# A side, and how well the language fits it.
Fit = tuple[int, int]

_TAG = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{1,8}){0,5}", re.IGNORECASE)
# Other spellings that the tag registry does not tie together.
_ALIASES = {"nb": "no", "chs": "hans", "cht": "hant", "latin": "latn", "cyrillic": "cyrl"}
# memoQ's Bokmål, which in ISO 639 is Nande, and LibreTranslate's older codes.
_CLIENTS_CODES = {"nnb": "nb", "pb": "pt-BR", "zt": "zh-Hant"}
_ADJECTIVES = {
    "american": "us",
    "brazilian": "br",
    "british": "gb",
    "canadian": "ca",
    "swiss": "ch",
}


@lru_cache(maxsize=1024)
def side_of(tag: str, source: str, target: str) -> Fit | None:
    """`en` is on neither side of a project from en-US to en-GB."""
    fits = [_fit(tag, wanted) for wanted in (source, target)]
    return None if fits[SOURCE] == fits[TARGET] else (fits.index(max(fits)), max(fits))


def pair_fit(asked: tuple[str, str], ours: tuple[str, str]) -> tuple[int, int] | None:
    """None if a client asks for other languages. Otherwise higher for a better fit."""
    fits = []
    for tag, wanted, other in zip(asked, ours, reversed(ours), strict=True):
        tag = tag if tag == wanted else _CLIENTS_CODES.get(tag.lower(), tag)
        if tag.lower() in ("", "auto"):
            fits.append(SAME_LANGUAGE)
        elif (fit := _fit(tag, wanted)) == EXACT or fit >= max(_fit(tag, other), OTHER_REGION):
            fits.append(fit)
        else:
            return None
    return fits[TARGET], fits[SOURCE]


def tags_for(tag: str) -> list[str]:
    """What clients may call a project's language: `zh-CN` is `zh-Hans` too, and `fr-FR` is `fr`."""
    from langcodes import Language, standardize_tag

    if not (ours := _parse(tag)):
        return [tag]
    code, script = standardize_tag(primary_language(tag)), ours.maximize().script
    tags = [standardize_tag(f"{code}-{ours.territory}") if ours.territory else code]
    is_usual = script == Language.make(ours.language).maximize().script
    # Weblate would fall back on a bare `zh` for traditional Chinese.
    if ours.language == "zh" or not is_usual:
        tags = [*(one for one in tags if one != code and not ours.script), f"{code}-{script}"]
    else:
        tags += [code, *(["nb", "no"] if ours.language == "no" else [])]
    return list(dict.fromkeys([tag, *tags]))


def english_name(tag: str) -> str:
    return language.display_name() if (language := _parse(tag)) else tag


class Sides:
    """`side_of` for one file, with a warning for each tag of another region."""

    def __init__(self, name: object, reading: Reading) -> None:
        self._name, self._reading = name, reading
        self._warned: set[str] = set()

    def of(self, tag: str) -> Fit | None:
        return side_of(tag, self._reading.source, self._reading.target)

    def use(self, tag: str) -> None:
        fit = self.of(tag)
        if fit and fit[1] == OTHER_REGION:
            wanted = (self._reading.source, self._reading.target)[fit[0]]
            self.warn_once(f"text in {tag} is taken for {wanted}.")

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._reading.warn(f"{self._name}: {message}")

    def is_reversed(self, source: str | None, target: str | None) -> bool | None:
        """None if these are other languages. A side that is not stated fits anything."""
        for backwards in (False, True):
            stated = [(t, side) for side, t in enumerate((source, target)) if t]
            if all((fit := self.of(t)) and fit[0] == side ^ backwards for t, side in stated):
                for tag, _ in stated:
                    self.use(tag)
                return backwards
        return None


def side_if_tag(text: str, source: str, target: str) -> Fit | None:
    """For text that need not be a tag: `fr_hyp` and `fr_score` have the shape of one."""
    is_ours = text.lower().replace("_", "-") in (
        t.lower().replace("_", "-") for t in (source, target)
    )
    return side_of(text, source, target) if is_ours or _parse(text) else None


def wrong_languages(source: str | None, target: str | None) -> str:
    return f"in other languages ({source or '?':.20} to {target or '?':.20})"


def tags_named(words: list[str], wanted: tuple[str, str]) -> Iterator[str]:
    """What `French (Canada)`, `French (fr)` or `anglais` may stand for, of the wanted languages."""
    for code in (language.language for tag in wanted if (language := _parse(tag))):
        for cut in range(1, len(words) + 1):
            for name, rest in (words[:cut], words[cut:]), (words[-cut:], words[:-cut]):
                if code and " ".join(name) in _names(code):
                    yield from _qualified(code, rest) if rest else [code]


def is_language(text: str) -> bool:
    """Whether this is the two-letter code, or the English name, of any language."""
    from langcodes import find_name

    if len(re.split("[-_]", text)[0]) == 2 and _parse(text):
        return True
    name = text.partition("(")[0].strip()
    with suppress(LookupError):
        found = find_name("language", name, "en")
        return len(found.language or "") == 2 and found.display_name() == name.title()
    return False


def _qualified(code: str, words: list[str]) -> Iterator[str]:
    from langcodes import find_name

    tag = "-".join(words)
    if (language := _parse(tag)) and language.language == code:
        yield tag
    elif len(tag) == 2 and tag not in ("id", "no", "by", "qa", "tm"):
        yield f"{code}-{tag}"
    elif tag in _ADJECTIVES:
        yield f"{code}-{_ADJECTIVES[tag]}"
    else:
        place = words[0] if words[0] in ("simplified", "traditional") else " ".join(words)
        for kind in ("territory", "script"):
            with suppress(LookupError):
                found = find_name(kind, place)
                yield f"{code}-{found.territory or found.script}"


@lru_cache(maxsize=8)
def _names(code: str) -> frozenset[str]:
    from language_data.names import code_to_names

    codes = [code, *(alias for alias, meant in _ALIASES.items() if meant == code)]
    names = (name for each in codes for name in code_to_names(each).values())
    return frozenset(" ".join(words_of(name)) for name in names)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\s_\-–.,:;/()\[\]#*\"']+", text.casefold())


def _fit(tag: str, wanted: str) -> int:
    if tag.lower().replace("_", "-") == wanted.lower().replace("_", "-"):
        return EXACT
    # Tools make up regions and variants: es-EM, FR-01, de@informal.
    found, ours = (_parse(each) or _parse(re.split("[-_@]", each)[0]) for each in (tag, wanted))
    if not found or not ours or found.language != ours.language:
        return 0
    specific = [language.script or language.territory for language in (found, ours)]
    if all(specific) and found.maximize().script != ours.maximize().script:
        return 0
    if found.territory and ours.territory and found.territory != ours.territory:
        return OTHER_REGION
    alike = found.maximize() == ours.maximize() if all(specific) else not any(specific)
    return EXACT if alike else SAME_LANGUAGE


def _parse(tag: str) -> "Language | None":
    from langcodes import Language

    parts = re.split("[-_@]", tag.strip().lower().removesuffix(".utf-8"))
    text = "-".join(_ALIASES.get(part, part) for part in parts)
    if len(parts) == 2 and parts[1] == "uk":
        text = text.replace("-uk", "-gb")
    with suppress(ValueError):
        if _TAG.fullmatch(text):
            language = Language.get(text).prefer_macrolanguage()
            if language.extlangs or not language.is_valid():
                return None
            code = _ALIASES.get(language.language or "", language.language)
            return Language.make(code, script=language.script, territory=language.territory)
    return None
