"""From what mosesserver's clients send, back to text as people write it."""

import re
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from freshmt.corpus.project import Project
from freshmt.engines import engine_named
from freshmt.engines.phrase.system import CASING_MODELS, read_about
from freshmt.text.casing import Caser, sentence_starts
from freshmt.text.perl import PerlFilter

# Its plugin puts a space after each token, and a space is a token too.
_OMEGATS_SPACE = "   "
_LETTERS = r"[^\W\d_]+"
_SMALL_TOKEN = re.compile(rf"{_LETTERS}(?:-{_LETTERS})*(?:&apos;)?")
# Not a part of a tag, an address or a placeholder.
_WORD = re.compile(rf"""(?<![^\s("„“«>-]){_LETTERS}(?![\w@/>]|[.:][\w/])""")


def from_tokens(project: Project, lines: tuple[str, str]) -> list[str]:
    """A source and its target, detokenised, and with a capital at the start of each sentence."""
    system = _live(project)
    was_lowered = system and " ".join(lines).islower() and read_about(system).casing == "lower"
    languages, texts = (project.settings.source, project.settings.target), []
    for line, language, model in zip(lines, languages, CASING_MODELS, strict=True):
        caser = _caser(system if was_lowered else None, model)
        tokens = [caser.usual_form(token) or token for token in line.split()]
        for i, at_start in enumerate(sentence_starts(tokens)):
            is_small = tokens[i].islower() and _SMALL_TOKEN.fullmatch(tokens[i])
            if at_start and is_small and tokens[i - 1 : i] != [":"]:
                tokens[i] = tokens[i][0].title() + tokens[i][1:]
        with closing(PerlFilter("detokenizer.perl", language)) as detokenizer:
            texts += detokenizer.run([" ".join(tokens)])
    return texts


def is_from_omegat(text: str) -> bool:
    return text.endswith(" ") and _OMEGATS_SPACE in text and text == text.lower()


def from_omegat(project: Project, text: str) -> str:
    """With its own spaces again, and the capitals that its words usually have."""
    caser = _caser(_live(project), CASING_MODELS[0])
    spaced = " ".join(word.replace(" ", "") for word in text.split(_OMEGATS_SPACE))

    def cased(word: re.Match[str]) -> str:
        form = caser.from_lower_case(word[0])
        starts = not word.start() or spaced.endswith((". ", "! ", "? "), 0, word.start())
        return form.capitalize() if starts and form.islower() else form

    return _WORD.sub(cased, spaced)


def _live(project: Project) -> Path | None:
    system = project.live(engine_named(None).name).resolve()
    return system if system.exists() else None


@lru_cache(maxsize=4)
def _caser(system: Path | None, model: str) -> Caser:
    return Caser("truecase", system and system / model)
