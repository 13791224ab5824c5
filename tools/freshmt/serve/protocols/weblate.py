"""What Weblate needs of both LibreTranslate's protocol and DeepL's."""

import re

from fastapi import Request

from freshmt.serve.addressing import reached
from freshmt.text.structure.document import Document, Pair, Parser, StandIns, splice

# It writes the first for LibreTranslate. The second stands in for the <x> that it writes for DeepL.
_PLACEHOLDER = re.compile(r"\[X\d+X\]|\{x\d+\}")
_RUN = re.compile(f"(?:{_PLACEHOLDER.pattern})+")
_ENDS_TEXT = re.compile(r"[\w.:!?…]")


def is_probe(request: Request, texts: list[str], source: str, target: str) -> bool:
    """Weblate saves no settings until this is answered, whatever languages it will ask for."""
    is_test = (texts, source, target) == (["test"], "en", "de")
    return is_test and not any(one.translates(source, target) for one in reached(request))


def with_pairs(text: str, parse: Parser) -> Document:
    """Weblate writes tags and variables alike. Two that hug words are taken for a pair of tags."""
    stand_ins, opened, changes = StandIns(text), list[re.Match[str]](), []
    for run in _RUN.finditer(text):
        follows = _ENDS_TEXT.match(text[run.start() - 1 : run.start()])
        leads = text[run.end() : run.end() + 1].isalnum()
        own = list(_PLACEHOLDER.finditer(text, *run.span()))
        # Between spaces, only the outer ones of several can be tags, as in `<b>%s files</b>`.
        inner = [] if follows or leads or len(own) == 1 else own
        closing = own if follows and not leads else inner[-1:]
        for last in closing[: len(opened)]:
            first = opened.pop()
            tags = stand_ins.pair(first[0] + last[0], Pair(first[0], last[0]))
            changes += [(*first.span(), tags[0]), (*last.span(), tags[1])]
            inner = []
        opened += own if leads and not follows else inner[:1]
    return stand_ins.restoring(parse(splice(text, sorted(changes))))
