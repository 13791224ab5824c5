"""Tiny models of each family, built from their configs.

Rounding differs between processors, and training magnifies it. So a test expects a text only from
a model that has learned it by a wide margin: in whole words, which takes few steps.
"""

import io
import json
import warnings
from importlib.util import find_spec

import pytest

import toy

TEXT = [
    "open the file öffnen Sie die Datei",
    "close the window schließen Sie das Fenster",
    "save the new image speichern Sie das neue Bild",
]
CHARACTERS = " ".join("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789&#;.,:/<>!?")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """`tiny(family)` is the folder of a model with random weights."""
    pytest.importorskip("transformers", reason="needs the extra freshmt[nmt]")
    folders = {}

    def folder(family="t5"):
        if family not in folders:
            folders[family] = _build(family, tmp_path_factory.mktemp(family))
        return folders[family]

    return folder


@pytest.fixture(scope="session")
def both_engines(tiny, built_once):
    """A project with a live release of each engine. Copy it first."""

    def build(folder):
        neural = {"model": str(tiny("marian")), "learning_rate": 0.003, "batch_rate_factor": 1}
        neural |= {"quick_epochs": 2, "quick_replay": 0}
        toy.add(toy.make_project(folder, neural=neural), toy.pairs(16, 1))
        toy.freshmt(folder, "slow")
        toy.configure(folder, neural=neural | {"quick_epochs": 100, "epochs": 40})

    return built_once("both-engines", build)


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Threads that spin while they wait cost a busy machine dearly."""
    if find_spec("torch"):
        import torch

        torch.set_num_threads(1)


def _build(family, folder):
    warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")
    import sentencepiece
    import torch
    import transformers as hf

    proto = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*TEXT * 5, CHARACTERS]),
        model_writer=proto,
        model_type="bpe",  # It counts in whole numbers, so is the same everywhere.
        vocab_size=200,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
    )
    spm, vocab = folder / "pieces.model", folder / "vocab.json"
    spm.write_bytes(proto.getvalue())
    trained = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())
    pieces = [trained.id_to_piece(n) for n in range(3, trained.get_piece_size())]
    fairseq = {piece: n for n, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces])}
    sizes = {"d_model": 32, "max_position_embeddings": 80, "init_std": 0.2, "dropout": 0.3}
    for side in "encoder", "decoder":
        sizes |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 64}

    if family == "t5":
        scored = [(piece, -1.0) for piece in ["<pad>", "</s>", "<unk>", *pieces]]
        tokenizer = hf.T5Tokenizer(vocab=scored, extra_ids=0)
        config = hf.T5Config(
            vocab_size=len(tokenizer) + 3,
            d_model=32,
            d_kv=16,
            d_ff=64,
            num_layers=1,
            num_heads=2,
            decoder_start_token_id=0,
            task_specific_params={"translation_en_to_de": {"prefix": "de: "}},
        )
    elif family == "marian":
        names = ["</s>", "<unk>", *pieces, "<pad>"]
        vocab.write_text(json.dumps({piece: n for n, piece in enumerate(names)}))
        tokenizer = hf.MarianTokenizer(str(spm), str(spm), str(vocab))
        pad = len(names) - 1
        config = hf.MarianConfig(
            vocab_size=len(names), pad_token_id=pad, decoder_start_token_id=pad, **sizes
        )
    else:
        if family == "m2m":
            vocab.write_text(json.dumps(fairseq))
            tokenizer = hf.M2M100Tokenizer(str(vocab), str(spm))
            # As in the published models' tokenizer_config.json.
            codes = list(tokenizer.lang_token_to_id)
            tokenizer.add_special_tokens({"extra_special_tokens": codes})
        else:
            single = [piece for piece in fairseq if len(piece) == 1 or piece.startswith("<")]
            tokenizer = hf.NllbTokenizer(vocab={piece: n for n, piece in enumerate(single)})
        size = max(*tokenizer.get_vocab().values(), *tokenizer.all_special_ids) + 9
        config = hf.M2M100Config(vocab_size=size, **sizes)
    torch.manual_seed(1)
    hf.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    return folder / "model"
