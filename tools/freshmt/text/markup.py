"""What counts as an inline tag, and what as a placeholder.

Every pattern takes linear time: each scan is bounded, or stops where the next could start.
"""

import html
import re

TAG = re.compile(
    r"""
      </?(?P<name>[^\W\d][\w:.-]*|\d+(?=/?>))
      (?:\s(?:"[^<"]*"|'[^<']*'|[^<>"'])*|/)?>
    | <[!?][^<>]+>
    """,
    re.VERBOSE,
)

# A sentence never runs across one of these.
BLOCK_TAGS = frozenset(
    {"blockquote", "br", "dd", "div", "dt", "hr", "li", "ol", "p", "table", "td", "th", "title"}
    | {"tr", "ul", "h1", "h2", "h3", "h4", "h5", "h6"}
)

# For a character class. Chinese and Japanese put no space round such words, so `\w` will not do.
LATIN = "0-9A-Za-zÀ-ÖØ-öø-ɏ_"
# After a space, an opening mark or a tag.
AT_WORD_START = r"""(?<![^\s(\["'`“‘„«>])"""

_CONVERSION = r"[-+\#0]{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:(?:hh?|ll?|z)[diufx]|[a-z@])"
# Folding the case of such wide ranges would be slow to compile.
_IN_URL = r"""(?-i:[^\s<>"()“”«»\u3000-\u9fff\uff00-\uffef])"""

# Filled in by their order in the string, so a translation must keep that order.
POSITIONAL = re.compile(rf"%{_CONVERSION}|\{{(?:[:!][^{{}}]*)?\}}", re.IGNORECASE)

PLACEHOLDER = re.compile(
    rf"""
      (?:https?://|ftp://|(?<![\w.@-])www\.)
      (?:{_IN_URL}|\({_IN_URL}*\))+ (?<![.,;:!?'’…\]])
    | (?<![{LATIN}.+-])[{LATIN}.+-]+@[{LATIN}-]+(?:\.[{LATIN}-]+)+
    | (?-i:%[A-Z][A-Z0-9_]{{2,80}}%|\[X\d{{1,6}}X\])
    | (?!(?<=\d)%-?[^\W\d_]{{2}})  # "50%ig" is a word
      %(?:\([\w.-]{{1,80}}\)|\d{{1,2}}\$)?{_CONVERSION}
    | %% | %[1-9](?!\d)
    | \{{\{{[^{{}}<>]{{1,200}}\}}\}}
    | \{{%[^{{}}<>]{{1,200}}%\}} | <%[-=\ ][^<>]{{1,200}}%>
    | [$%\#]?\{{[^\s{{}}<>&]{{0,100}}\}}
    | \{{\ ?(?:[$-][\w.-]{{1,80}} | (?-i:[A-Z]{{2,20}})\([^{{}}<>]{{1,200}}\))\ ?\}}  # Fluent
    | \{{\ [\w.-]{{1,80}}\ \}}
    | (?<![{LATIN}$])\$(?:[a-z_][a-z0-9_]*+\$?|\(\w{{1,80}}\))
    | {AT_WORD_START}:[a-z_][a-z0-9_]++
    | &(?:[a-z][a-z0-9]{{1,31}}|\#\d{{1,7}}|\#x[0-9a-f]{{1,6}});
    | @-@
    """,
    re.VERBOSE | re.IGNORECASE,
)

_PLACEHOLDER_SIGN = re.compile(r"[%{&@/$\[]|[wW]\.|:[^\W\d]")
_STARTS_AS_MARKUP = re.compile(r"\s*[<%{$#&]")
_TAG_RUN = re.compile(f"(?:{TAG.pattern})+", re.VERBOSE)
_MARKUP = re.compile(f"{TAG.pattern}|{PLACEHOLDER.pattern}", PLACEHOLDER.flags)
_JOINED_WORD = re.compile(r"\w[-'’]\0\w|\w\0[-'’]\w")


def may_hold_placeholder(text: str) -> bool:
    """A quick look that spares most text the full pattern."""
    return _PLACEHOLDER_SIGN.search(text) is not None


def find_markup(text: str) -> list[str]:
    """The tags of a text, and then its placeholders."""
    tags = [tag[0] for tag in TAG.finditer(text)]
    return tags + (PLACEHOLDER.findall(TAG.sub(" ", text)) if may_hold_placeholder(text) else [])


def is_only_placeholders(text: str) -> bool:
    """Whether it has placeholders, and nothing else but tags."""
    if not (_STARTS_AS_MARKUP.match(text) and may_hold_placeholder(text)):
        return False
    bare = TAG.sub(" ", text)
    return bool(bare.strip()) and not PLACEHOLDER.sub("", bare).strip()


def has_words(text: str) -> bool:
    """Outside its tags and placeholders."""
    return any(map(str.isalpha, _MARKUP.sub("", text)))


def spell_out(text: str) -> str:
    """Read an entity that is part of a word, as in `aren&#39;t` or `caf&eacute;`, as its character.

    Apply it only once: what it gives may look like an entity again.
    """

    def read(found: re.Match[str]) -> str:
        if not found[0].startswith("&") or len(character := html.unescape(found[0])) != 1:
            return found[0]
        if character in "'’":
            follows_word = text[found.start() - 1 : found.start()].isalnum()
            following = html.unescape(text[found.end() : found.end() + 10])
            is_in_word = follows_word and following[:1].isalnum()
        else:
            # An ASCII letter is escaped only to keep it from being read as markup.
            is_in_word = character.isalpha() and not character.isascii()
        return character if is_in_word else found[0]

    return _MARKUP.sub(read, text) if "&" in text else text


def without_tags(text: str) -> str:
    """A tag parts two words, but not `l'<b>eau</b>` or `<b>PDF</b>-Datei`."""

    def filler(run: re.Match[str]) -> str:
        before, after = text[max(run.start() - 2, 0) : run.start()], text[run.end() : run.end() + 2]
        return "" if _JOINED_WORD.search(f"{before}\0{after}") else " "

    return _TAG_RUN.sub(filler, text) if "<" in text else text
