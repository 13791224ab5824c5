"""An untrained Marian-style Transformer, with a vocabulary made from the project's own text."""

import io
import json
import math
import string
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers

from freshmt.config.neural import Architecture
from freshmt.engines.neural.model import MAX_TOKENS, UNUSED_LIBRARY
from freshmt.formats.units import Pair

_VOCABULARY_PAIRS = 200_000
# Any other character is spelled as an HTML reference, in these.
_ALWAYS_KNOWN = string.ascii_letters + string.digits + string.punctuation
_HEAD_WIDTH = 32


def create_model(folder: Path, architecture: Architecture, pairs: Sequence[Pair]) -> None:
    """The same pairs give the same model."""
    folder.mkdir()
    sample = pairs[:: math.ceil(len(pairs) / _VOCABULARY_PAIRS)]
    tokenizer = _tokenizer(
        folder, [side for pair in sample for side in pair], architecture.subwords
    )
    width, library = architecture.width, transformers
    sides = {"layers": architecture.layers, "ffn_dim": 4 * width}
    sides["attention_heads"] = min(8, width // _HEAD_WIDTH)
    config: Any = library.MarianConfig(
        vocab_size=len(tokenizer),
        d_model=width,
        max_position_embeddings=MAX_TOKENS,
        activation_function="relu",
        scale_embedding=True,
        # Scaled embeddings must not be drowned by the positions.
        init_std=(2 * width) ** -0.5,
        dropout=0.1,
        pad_token_id=tokenizer.pad_token_id,
        decoder_start_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
        forced_eos_token_id=tokenizer.eos_token_id,
        **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sides.items()},
    )
    torch.manual_seed(0)
    library.MarianMTModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def _tokenizer(folder: Path, texts: list[str], size: int) -> Any:
    """One for both languages, so that the model can learn to copy a name."""
    proto = io.BytesIO()
    # Its rarest characters are left out, to leave room for subwords in a script with thousands.
    common = Counter("".join(texts)).most_common(size // 2)
    known = {character for character, _ in common} | {*_ALWAYS_KNOWN}
    spaced = ("".join(c if c in known else " " for c in text) for text in texts)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*spaced, " ".join(_ALWAYS_KNOWN)]),
        model_writer=proto,
        model_type="bpe",  # It counts in whole numbers, so is the same everywhere.
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        split_digits=True,
        bos_id=-1,
        eos_id=0,
        unk_id=1,
        minloglevel=2,
    )
    trained = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())
    pieces = [*map(trained.id_to_piece, range(trained.get_piece_size())), "<pad>"]
    model, numbers = folder / "source.spm", folder / "vocab.json"
    model.write_bytes(proto.getvalue())
    numbers.write_text(json.dumps({piece: n for n, piece in enumerate(pieces)}), "ascii")
    warnings.filterwarnings("ignore", UNUSED_LIBRARY)
    return transformers.MarianTokenizer(str(model), str(model), str(numbers))
