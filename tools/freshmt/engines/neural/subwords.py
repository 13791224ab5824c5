"""Text to a model's token numbers and back, with no character lost on the way.

A character that the vocabulary lacks is spelled as an HTML reference (`&Auml;`, `&#123;`), which
the model can copy and learn, and is turned back in the translation.
"""

import re
import string
import sys
import threading
import unicodedata
from functools import lru_cache
from html.entities import codepoint2name, name2codepoint
from typing import Any

from freshmt.config.neural import NeuralSettings
from freshmt.errors import InputError
from freshmt.text.normalize import primary_language
from freshmt.text.segmenter import WIDE_MARKS, is_unspaced

# A project's source and target language codes.
Languages = tuple[str, str]

_REMEMBERED_WORDS = 10_000
_PLAIN_MARKS = {
    **dict.fromkeys("„“”«»「」", '"'),
    **dict.fromkeys("‚‘’‹›『』", "'"),
    **dict.fromkeys("–—‑", "-"),
    **dict.fromkeys("\xad\u200b\u200c\u200d", ""),
    **{"、": ",", "。": "."},
}
_REFERENCE = re.compile(rf"&(?:#([0-9]{{1,7}})|({'|'.join(name2codepoint)}));")


class Subwords:
    def __init__(
        self, tokenizer: Any, config: Any, settings: NeuralSettings, languages: Languages
    ) -> None:
        self.tokenizer = tokenizer
        # A tokenizer switches sides by changing its own state.
        self._lock = threading.Lock()
        self._knows = lru_cache(_REMEMBERED_WORDS)(self._comes_back)
        self._has_wide_marks = is_unspaced(languages[0])
        # For a folder with no tokenizer, transformers makes up one that knows nothing.
        if not any(self._knows(digit, False) for digit in string.digits):
            raise InputError("its tokenizer is missing or empty. Save it in the model's folder.")
        self._prefix = settings.prefix
        if self._prefix is None:
            self._prefix = _task_prefix(config, languages)
        if hasattr(tokenizer, "src_lang"):
            codes = set(getattr(tokenizer, "lang_code_to_id", None) or tokenizer.get_added_vocab())
            tokenizer.src_lang = _code(codes, "source_code", settings.source_code, languages[0])
            tokenizer.tgt_lang = _code(codes, "target_code", settings.target_code, languages[1])
        elif settings.source_code or settings.target_code:
            raise InputError(
                "this model takes no language codes. Leave out source_code and target_code; "
                "a Marian model is told its target language by the setting prefix."
            )
        if tokenizer.unk_token_id in self._encode(self._prefix, target=False):
            raise InputError(
                f"this model cannot read the prefix {self._prefix!r}. Correct the setting prefix."
            )
        empty = self._encode("", target=True)
        if empty[-1:] != [tokenizer.eos_token_id] or tokenizer.pad_token_id is None:
            raise InputError(
                "its tokenizer must have a padding token, and put the end token last. "
                "Choose a Marian, T5, NLLB or M2M model."
            )
        # What every target starts with: the language token of NLLB and M2M.
        self.forced: list[int] = empty[:-1]
        # Text that would be taken for a reference or a control token must be disguised too.
        reserved = [_REFERENCE.pattern, *map(re.escape, tokenizer.all_special_tokens)]
        if hasattr(tokenizer, "remove_language_code"):  # Marian's look like >>deu<<.
            reserved.append("^>>(?=.*<<)")
        self._reserved = re.compile("|".join(reserved))

    def source(self, text: str) -> list[int]:
        return self._encode(f"{self._prefix}{self._spell(text, target=False)}", target=False)

    def target(self, text: str) -> list[int]:
        return self._encode(self._spell(text, target=True), target=True)

    def can_copy(self, word: str) -> bool:
        """Otherwise it should be kept from the model. Typography is set afterwards."""
        if word.isascii() and word.isalnum():
            return True
        if not self._has_wide_marks and WIDE_MARKS.search(word):
            return False
        plain = "".join(map(_plain_mark, word))
        return all(self._knows(c, False) for c in plain.replace(" ", "")) or self._knows(
            plain, False
        )

    def text(self, tokens: list[int]) -> str:
        with self._lock:
            spelled = self.tokenizer.decode(
                tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
            )
        return " ".join(_REFERENCE.sub(_character, spelled).split())

    def _encode(self, text: str, *, target: bool) -> list[int]:
        side = {"text_target" if target else "text": text}
        with self._lock:
            return list(self.tokenizer(**side, verbose=False)["input_ids"])

    def _spell(self, text: str, *, target: bool) -> str:
        text = " ".join(unicodedata.normalize("NFC", text).split())
        text = self._reserved.sub(lambda found: _reference(found[0][0]) + found[0][1:], text)
        return " ".join(self._spell_word(word, target) for word in text.split())

    def _spell_word(self, word: str, target: bool) -> str:
        """A vocabulary may have a letter only as a part of words."""
        if all(self._knows(c, target) for c in word) or self._knows(word, target):
            return word
        plain = (c if self._knows(c, target) else _plain_mark(c) for c in word)
        return "".join(c if self._knows(c, target) else _reference(c) for c in "".join(plain))

    def _comes_back(self, text: str, target: bool) -> bool:
        """A tokenizer may lack a character, or change it: `⁶` to `6`."""
        tokens = self._encode(text, target=target)
        pieces = self.tokenizer.convert_ids_to_tokens(tokens)
        is_known = self.tokenizer.unk_token_id not in tokens
        return is_known and (text.isascii() or text in "".join(pieces) or text in self.text(tokens))


def _plain_mark(character: str) -> str:
    """What a model was trained on in place of typographic punctuation and spaces."""
    if unicodedata.category(character)[0] in "PZ":
        character = unicodedata.normalize("NFKC", character)
    return _PLAIN_MARKS.get(character, character)


def _reference(character: str) -> str:
    point = ord(character)
    return f"&{codepoint2name.get(point, f'#{point}')};"


def _character(reference: re.Match[str]) -> str:
    point = int(reference[1]) if reference[1] else name2codepoint[reference[2]]
    # The model may invent a number that is a control code or no character at all.
    usable = 0x20 <= point <= sys.maxunicode and not 0xD800 <= point <= 0xDFFF
    return chr(point) if usable else reference[0]


def _task_prefix(config: Any, languages: Languages) -> str:
    tasks = getattr(config, "task_specific_params", None) or {}
    prefixes = {
        name.removeprefix("translation_"): str(task["prefix"])
        for name, task in tasks.items()
        if name.startswith("translation_") and "prefix" in task
    }
    wanted = "_to_".join(map(primary_language, languages))
    if prefixes and wanted not in prefixes:
        raise InputError(
            f"this model knows {', '.join(prefixes)}, but not {wanted}. "
            "Choose another model, or give its instruction in the setting prefix."
        )
    return prefixes.get(wanted, "")


def _code(known: set[str], setting: str, chosen: str | None, language: str) -> str:
    code = chosen or primary_language(language)
    if code not in known:
        raise InputError(
            f"this model has no language code {code!r}. Give the model's own code for "
            f"{language} in the setting {setting}: NLLB's look like deu_Latn, M2M's like de."
        )
    return code
