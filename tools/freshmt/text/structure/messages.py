"""An ICU message as a tree that keeps how it was written."""

import re
from collections import deque
from dataclasses import dataclass, field

from freshmt.errors import InputError
from freshmt.text.structure.elements import only_text

MAX_DEPTH = 20

SIGN = re.compile(
    r"\{\s*+[\w.-]++\s*+,\s*+"
    r"(?:plural|selectordinal|select|number|date|time|spellout|ordinal|duration)\s*+[,}]"
)
_QUOTED = re.compile(r"''|'[{}](?:[^']|'')*+'?")
_QUOTED_IN_PLURAL = re.compile(r"''|'[{}#](?:[^']|'')*+'?")


@dataclass(frozen=True, slots=True)
class Argument:
    """Written back as it is: `{name}`, `{n, number}`, or quoted braces."""

    source: str
    # Empty unless it shows a number as it is.
    name: str = ""


@dataclass(eq=False, slots=True)
class Choice:
    name: str
    kind: str
    offset: int
    # As in `{n, plural, `.
    head: str
    branches: dict[str, list["Part"]] = field(default_factory=dict)
    # The whitespace before and after the braces of each branch.
    spacing: list[tuple[str, str]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Hash:
    """The `#` of a plural."""

    choice: Choice


Part = str | Argument | Hash | Choice
_Tokens = deque[tuple[str, str]]


def read(text: str) -> list[Part] | None:
    """None if it is not a message, or has only plain `{name}` arguments."""
    if not (SIGN.search(text) and SIGN.search(visible := only_text(text))):
        return None
    from pyicumessageformat import Parser

    found: list[dict[str, str]] = []
    try:
        # The parser stumbles over an offset of 0. Only the lengths of its tokens are used.
        Parser({"maximum_depth": MAX_DEPTH + 1}).parse(
            visible.replace("offset:0", "offset:1"), found
        )
    except (SyntaxError, ValueError) as error:
        if "recursion" in str(error):
            raise InputError(f"An ICU message is nested over {MAX_DEPTH} deep. Split it.") from None
        return None
    tokens, start = _Tokens(), 0
    for token in found:
        tokens.append((token["type"], text[start : (start := start + len(token["text"]))]))
    return _parts(tokens, None) if start == len(text) else None


def _parts(tokens: _Tokens, parent: Choice | None) -> list[Part]:
    parts: list[Part] = []
    while tokens and tokens[0] != ("syntax", "}"):
        kind, source = tokens.popleft()
        if kind == "text":
            parts += _unquoted(source, parent is not None and parent.kind != "select")
        else:
            parts.append(Hash(parent) if kind == "hash" and parent else _argument(tokens))
    return parts


def _unquoted(text: str, in_plural: bool) -> list[Part]:
    parts: list[Part] = []
    done = 0
    for found in (_QUOTED_IN_PLURAL if in_plural else _QUOTED).finditer(only_text(text)):
        source = text[found.start() : found.end()]
        closed = source + "'" * (source.count("'") % 2)
        literal = closed[1:-1].replace("''", "'") or "'"
        parts += [
            text[done : found.start()],
            Argument(closed) if {"{", "}"} & set(source) else literal,
        ]
        done = found.end()
    return [*parts, text[done:]]


def _argument(tokens: _Tokens) -> Argument | Choice:
    head, fields = "{", {}
    while tokens[0][0] != "selector" and tokens[0] != ("syntax", "}"):
        kind, source = tokens.popleft()
        head, fields[kind] = head + source, source
    if tokens[0][0] != "selector":
        is_number = fields.get("type", "number") == "number" and "style" not in fields
        return Argument(head + tokens.popleft()[1], fields["name"] * is_number)
    choice = Choice(fields["name"], fields["type"], int(fields.get("number", 0)), head)
    while (token := tokens.popleft())[0] == "selector":
        before = _space(tokens)
        tokens.popleft()
        choice.branches[token[1]] = _parts(tokens, choice)
        tokens.popleft()
        choice.spacing.append((before, _space(tokens)))
    return choice


def _space(tokens: _Tokens) -> str:
    return tokens.popleft()[1] if tokens[0][0] == "space" else ""
