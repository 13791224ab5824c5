"""Settings of the neural engine. Nothing here needs PyTorch."""

from typing import Any, Literal, NamedTuple

from pydantic import field_validator

from freshmt.config.section import Section, setting

MAX_SEGMENT_CHARACTERS = 20_000

Strategy = Literal[
    "static",
    "a-priori-no-pe",
    "a-priori-keep-general",
    "a-priori-keep-local",
    "a-posteriori",
    "double-update-general",
    "double-update-local",
]

# What Turchi et al. (2017) ran, where it differs from the defaults or might.
PAPER_PRESET: dict[str, Any] = {
    "optimizer": "sgd",
    "learning_rate": 0.1,
    "momentum": 0.9,
    "whitening": False,
    "margin": 0.0,
    "layers": "all",
    "replay": 0,
    "matches": 1,
    "min_similarity": 0.0,
    "scale_by_similarity": False,
}


class Architecture(NamedTuple):
    """Of a new model, and how it is first trained."""

    width: int
    # In the encoder, and as many in the decoder.
    layers: int
    subwords: int
    batch_size: int
    learning_rate: float


NEW_MODELS = {
    "new:tiny": Architecture(128, 2, 2000, 32, 0.002),
    "new:small": Architecture(256, 3, 8000, 128, 0.001),
    "new:base": Architecture(512, 6, 32_000, 256, 0.0005),
}


class NeuralSettings(Section):
    model: str | None = setting(
        None,
        "Hugging Face name or folder of an encoder-decoder, such as "
        "Helsinki-NLP/opus-mt-en-de; or new:tiny, new:small or new:base, to train one from "
        "nothing. Without one, the neural engine is off.",
        min_length=1,
    )
    prefix: str | None = setting(
        None, "Text put before every source, such as '>>deu<< '. T5's is found by itself."
    )
    source_code: str | None = setting(
        None, "The model's own code for the source language, such as NLLB's eng_Latn."
    )
    target_code: str | None = setting(
        None, "The model's own code for the target language, such as NLLB's deu_Latn."
    )
    device: Literal["auto", "cpu", "cuda"] = setting(
        "auto", "Where the model runs: auto takes CUDA when it is present."
    )
    beam: int = setting(2, "Translations that a release's search keeps; 1 is greedy.", ge=1, le=16)

    strategy: Strategy = setting(
        "a-posteriori",
        "How `nmt stream` learns. In a project, static stops the server from "
        "learning post-edits; with any other, it learns them a posteriori.",
    )
    optimizer: Literal["sgd", "adam", "adagrad", "adadelta"] = setting(
        "adam", "One of sgd, adam, adagrad and adadelta."
    )
    learning_rate: float | None = setting(
        None,
        "One rate for all weights. Without it, adam takes relative_rate, sgd and "
        "adadelta take 0.1, and adagrad 0.001.",
        gt=0,
        le=100,
    )
    relative_rate: float = setting(
        5e-4,
        "Adam's rate as a share of the typical weight in each tensor, so that one "
        "figure suits layers, and models, of different scales. A model that updates have "
        "tuned takes less, down to a fifth from 4,000 pairs on.",
        gt=0,
        le=1,
    )
    momentum: float = setting(
        0.0, "Adam's first beta. At 0, a pair takes its whole effect at once.", ge=0, lt=1
    )
    whitening: bool = setting(
        True,
        "With adam, damp each layer's gradient along its commonest inputs. A pair teaches more.",
    )
    margin: float = setting(
        1.5,
        "Training lowers the right subword's score by this much, so that the model goes on "
        "learning until that one leads clearly.",
        ge=0,
        le=10,
    )
    epochs: int = setting(1, "Steps taken on each pair.", ge=1, le=100)
    clip_norm: float = setting(1.0, "Longest gradient allowed; 0 turns clipping off.", ge=0)
    layers: Literal["all", "body", "encoder", "decoder", "attention"] = setting(
        "body",
        "What is tuned: all, body (all but the word embeddings), encoder, decoder or attention.",
    )
    replay: int = setting(
        0, "Older pairs, drawn at random, that a stream learns with each post-edit.", ge=0, le=64
    )

    matches: int = setting(1, "Retrieved pairs tuned on before a translation.", ge=1, le=64)
    min_similarity: float = setting(
        0.0, "A retrieved pair less similar than this is ignored.", ge=0, le=1
    )
    scale_by_similarity: bool = setting(
        False,
        "Tune on a match of similarity s for int(4s) epochs, at least one, with the "
        "rate multiplied by the square root of s.",
    )

    batch_size: int = setting(
        16, "Pairs in a step of a quick or slow update, on average: fewer if they are long.", ge=1
    )
    batch_rate_factor: float = setting(
        6.0, "Multiplies the peak rate in a quick or slow update.", gt=0, le=100
    )
    quick_epochs: int = setting(1, "Passes of a quick update over the new pairs.", ge=1)
    quick_replay: float = setting(
        0.5, "Older pairs that a quick update mixes in, for each new one.", ge=0
    )
    max_epochs: int = setting(
        4,
        "Passes of a slow update over the in-domain pairs. The rate falls to nothing over them.",
        ge=1,
    )
    new_model_epochs: int = setting(
        20, "Passes that train a new model from nothing, before it is fine-tuned.", ge=1
    )
    patience: int = setting(
        2, "A slow update stops after this many passes without a better result on dev.", ge=1
    )
    general_replay: float = setting(
        0.25,
        "Out-of-domain pairs that a slow update mixes in for each in-domain one, so that the "
        "model keeps its general knowledge.",
        ge=0,
    )
    base_share: float = setting(
        0.15,
        "Share of the base model's weights in those that a slow update releases. More of it keeps "
        "more general knowledge.",
        ge=0,
        lt=1,
    )
    probe_tolerance: float = setting(
        0.05,
        "The server undoes an update that raises the probe set's loss by more than this share.",
        ge=0,
    )

    @field_validator("model")
    @classmethod
    def _known_size(cls, model: str | None) -> str | None:
        if model and model.startswith("new:") and model not in NEW_MODELS:
            raise ValueError(f"a new model is one of {', '.join(NEW_MODELS)}")
        return model
