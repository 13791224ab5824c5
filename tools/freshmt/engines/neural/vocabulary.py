"""A Hugging Face tokenizer as a record, which works without transformers and so without PyTorch."""

import json
import string
from typing import Any

from freshmt.config.neural import NeuralSettings
from freshmt.errors import InputError
from freshmt.records import Record
from freshmt.text.normalize import primary_language

# A project's source and target language codes.
Languages = tuple[str, str]


class Side(Record, frozen=True):
    """Of Marian and M2M, whose token numbers are not SentencePiece's own."""

    sentencepiece: bytes
    numbers: dict[str, int]


class Vocabulary(Record, frozen=True):
    # The text of a `tokenizer.json`, or the source's side and the target's.
    splitter: str | list[Side]
    language: str
    # What every source starts with, and every target: a task's prefix, or a language's token.
    prefix: list[int]
    forced: list[int]
    end: int
    unknown: int
    specials: dict[str, int]
    # Whether a token has the same number on both sides.
    is_shared: bool
    has_moses_punctuation: bool


class Splitter:
    """Text to tokens and back. Any number of threads may use it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._unknown, given = vocabulary.unknown, vocabulary.splitter
        self._specials = set(vocabulary.specials.values())
        self._backend: Any = None
        if isinstance(given, str):
            from tokenizers import Tokenizer

            self._backend = Tokenizer.from_str(given)
        else:
            from sentencepiece import SentencePieceProcessor

            self._sides = [
                (SentencePieceProcessor(model_proto=side.sentencepiece), side.numbers)
                for side in given
            ]
            self._names = [{n: piece for piece, n in side.numbers.items()} for side in given]

    def tokens(self, text: str, target: bool) -> list[int]:
        if self._backend:
            return list(self._backend.encode(text, add_special_tokens=False).ids)
        model, numbers = self._sides[target]
        return [numbers.get(piece, self._unknown) for piece in model.encode(text, out_type=str)]

    def pieces(self, tokens: list[int], target: bool) -> list[str]:
        name = self._backend.id_to_token if self._backend else self._names[target].get
        return ["" if token in self._specials else name(token) or "" for token in tokens]

    def text(self, tokens: list[int], target: bool) -> str:
        if self._backend:
            return str(self._backend.decode([t for t in tokens if t not in self._specials]))
        return "".join(self.pieces(tokens, target)).replace("▁", " ")


def vocabulary_of(
    tokenizer: Any, config: Any, settings: NeuralSettings, languages: Languages
) -> Vocabulary:
    # For a folder with no tokenizer, transformers makes up one that knows nothing.
    if all(tokenizer.unk_token_id in tokenizer(digit).input_ids for digit in string.digits):
        raise InputError("its tokenizer is missing or empty. Save it in the model's folder.")
    prefix = _task_prefix(config, languages) if settings.prefix is None else settings.prefix
    if hasattr(tokenizer, "src_lang"):
        codes = set(getattr(tokenizer, "lang_code_to_id", None) or tokenizer.get_added_vocab())
        tokenizer.src_lang = _code(codes, "source_code", settings.source_code, languages[0])
        tokenizer.tgt_lang = _code(codes, "target_code", settings.target_code, languages[1])
    elif settings.source_code or settings.target_code:
        raise InputError(
            "this model takes no language codes. Leave out source_code and target_code; "
            "a Marian model is told its target language by the setting prefix."
        )
    source, target = tokenizer(prefix.strip()).input_ids, tokenizer(text_target="").input_ids
    if tokenizer.unk_token_id in source:
        raise InputError(
            f"this model cannot read the prefix {prefix!r}. Correct the setting prefix."
        )
    end = tokenizer.eos_token_id
    if source[-1:] != [end] or target[-1:] != [end] or tokenizer.pad_token_id is None:
        raise InputError(
            "its tokenizer must have a padding token, and put the end token last. "
            "Choose a Marian, T5, NLLB or M2M model."
        )
    return Vocabulary(
        _splitter(tokenizer),
        languages[0],
        source[:-1],
        target[:-1],
        end,
        tokenizer.unk_token_id,
        dict(zip(tokenizer.all_special_tokens, tokenizer.all_special_ids, strict=True)),
        is_shared=not getattr(tokenizer, "separate_vocabs", False),
        has_moses_punctuation=type(tokenizer).__name__.startswith("Nllb"),
    )


def require_target_language(tokenizer: Any, settings: NeuralSettings) -> None:
    """Untold, a Marian model with several target languages writes a mixture of them."""
    codes = sorted(getattr(tokenizer, "supported_language_codes", ()))
    if len(codes) > 1 and not (settings.prefix or "").strip().startswith(tuple(codes)):
        raise InputError(
            f"this model has {len(codes)} target languages. Name one in the setting prefix, "
            f"such as '{codes[0]} '. It knows: {' '.join(codes)}."
        )


def _splitter(tokenizer: Any) -> str | list[Side]:
    if hasattr(tokenizer, "backend_tokenizer"):
        described = json.loads(tokenizer.backend_tokenizer.to_str())
        return json.dumps(described | {"truncation": None, "padding": None}, ensure_ascii=False)
    if hasattr(tokenizer, "spm_source"):
        models = [tokenizer.spm_source, tokenizer.spm_target]
    elif hasattr(tokenizer, "sp_model") and hasattr(tokenizer, "encoder"):
        models = [tokenizer.sp_model] * 2
    else:
        raise InputError(
            f"freshmt cannot read a {type(tokenizer).__name__}. "
            "Choose a Marian, T5, NLLB or M2M model."
        )
    numbers = tokenizer.encoder, getattr(tokenizer, "target_encoder", tokenizer.encoder)
    return [Side(m.serialized_model_proto(), n) for m, n in zip(models, numbers, strict=True)]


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
