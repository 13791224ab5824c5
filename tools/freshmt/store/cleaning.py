"""Which pairs are fit to train on."""

import re

from freshmt.config.settings import Cleaning
from freshmt.store.markup import without_tags

# Close to the tokeniser's count, but cheap enough to answer while `add` or a client waits.
_TOKEN = re.compile(r"\w+(?:[.,]\d+)*|['’]\w+|\S")
MAX_CHARACTERS = 4000
_MAX_WITH_TAGS = 4 * MAX_CHARACTERS


def fault(source: str | None, target: str, limits: Cleaning) -> str | None:
    """Why normalised text is set aside, if it is. Target-only text has no source."""
    sides = [target] if source is None else [source, target]
    if not all(sides):
        return "empty target" if source else "empty source"
    if "<" in "".join(sides) and max(map(len, sides)) <= _MAX_WITH_TAGS:
        # Training never sees a tag.
        bare = [without_tags(side).strip() for side in sides]
        if any(bare) and not all(bare):
            return "only tags in the " + ("target" if bare[0] else "source")
        sides = bare if all(bare) else sides
    if max(map(len, sides)) > MAX_CHARACTERS:
        return f"over {MAX_CHARACTERS} characters"
    if source is None:
        return None
    shorter, longer = sorted(len(_TOKEN.findall(side)) for side in sides)
    if longer > limits.max_tokens:
        return f"over {limits.max_tokens} tokens"
    if longer > limits.max_ratio * shorter:
        return f"length ratio over {limits.max_ratio:g}"
    return None
