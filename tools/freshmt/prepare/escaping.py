"""Moses's entities, for the characters that mean something in a table, an LM or a decoder."""

import re

# The ampersand comes first, so that it is escaped first and restored last.
_ENTITIES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_ENTITY_OR_BARE = re.compile("|".join(map(re.escape, [*_ENTITIES.values(), *_ENTITIES])))


def escape(text: str) -> str:
    for character, entity in _ENTITIES.items():
        text = text.replace(character, entity)
    return text


def unescape(text: str) -> str:
    """The exact inverse of `escape`."""
    if "&" in text:
        for character, entity in reversed(_ENTITIES.items()):
            text = text.replace(entity, character)
    return text


def escape_bare(text: str) -> str:
    """Escape text that may be escaped already: Moses's entities stay as they are."""
    return _ENTITY_OR_BARE.sub(lambda found: _ENTITIES.get(found[0], found[0]), text)
