"""Settings of the neural engine. Nothing here needs PyTorch."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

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
    "layers": "all",
    "replay": 0,
    "matches": 1,
    "min_similarity": 0.0,
    "scale_by_similarity": False,
}


class NeuralSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: str | None = Field(
        default=None,
        min_length=1,
        description="Hugging Face name or folder of an encoder-decoder, such as "
        "Helsinki-NLP/opus-mt-en-de. Without one, the neural engine is off.",
    )
    prefix: str | None = Field(
        default=None,
        description="Text put before every source, such as '>>deu<< '. T5's is found by itself.",
    )
    source_code: str | None = Field(
        default=None,
        description="The model's own code for the source language, such as NLLB's eng_Latn.",
    )
    target_code: str | None = Field(
        default=None,
        description="The model's own code for the target language, such as NLLB's deu_Latn.",
    )
    device: Literal["auto", "cpu", "cuda"] = Field(
        default="auto", description="Where the model runs: auto takes CUDA when it is present."
    )

    strategy: Strategy = Field(
        default="a-posteriori",
        description="How `nmt stream` learns. In a project, static stops the server from "
        "learning post-edits; with any other, it learns them a posteriori.",
    )
    optimizer: Literal["sgd", "adam", "adagrad", "adadelta"] = Field(
        default="adam", description="One of sgd, adam, adagrad and adadelta."
    )
    learning_rate: float | None = Field(
        default=None,
        gt=0,
        le=100,
        description="One rate for all weights. Without it, adam takes relative_rate, sgd and "
        "adadelta take 0.1, and adagrad 0.001.",
    )
    relative_rate: float = Field(
        default=5e-4,
        gt=0,
        le=1,
        description="Adam's rate as a share of the typical weight in each tensor, so that one "
        "figure suits layers, and models, of different scales. The server takes less, down to "
        "a fifth for a release that holds 4,000 pairs.",
    )
    momentum: float = Field(
        default=0.0,
        ge=0,
        lt=1,
        description="Adam's first beta. At 0, a post-edit takes its whole effect at once.",
    )
    epochs: int = Field(default=1, ge=1, le=100, description="Steps taken on each pair.")
    clip_norm: float = Field(
        default=1.0, ge=0, description="Longest gradient allowed; 0 turns clipping off."
    )
    layers: Literal["all", "body", "encoder", "decoder", "attention"] = Field(
        default="body",
        description="What is tuned: all, body (all but the word embeddings), encoder, decoder "
        "or attention.",
    )
    replay: int = Field(
        default=0,
        ge=0,
        le=64,
        description="Older pairs, drawn at random, that a stream learns with each post-edit.",
    )

    matches: int = Field(
        default=1, ge=1, le=64, description="Retrieved pairs tuned on before a translation."
    )
    min_similarity: float = Field(
        default=0.0, ge=0, le=1, description="A retrieved pair less similar than this is ignored."
    )
    scale_by_similarity: bool = Field(
        default=False,
        description="Tune on a match of similarity s for int(4s) epochs, at least one, with the "
        "rate multiplied by the square root of s.",
    )

    batch_size: int = Field(
        default=16, ge=1, description="Pairs in each step of a quick or slow update."
    )
    batch_rate_factor: float = Field(
        default=2.0, gt=0, le=100, description="Multiplies the rate in a quick or slow update."
    )
    quick_epochs: int = Field(
        default=2, ge=1, description="Passes of a quick update over the new pairs."
    )
    quick_replay: float = Field(
        default=0.5,
        ge=0,
        description="Older pairs that a quick update mixes in, for each new one.",
    )
    max_epochs: int = Field(
        default=10, ge=1, description="Most passes of a slow update over the in-domain pairs."
    )
    patience: int = Field(
        default=2,
        ge=1,
        description="A slow update stops after this many passes without a lower loss on dev.",
    )
    probe_tolerance: float = Field(
        default=0.05,
        ge=0,
        description="The server undoes an update that raises the probe set's loss by more than "
        "this share.",
    )
