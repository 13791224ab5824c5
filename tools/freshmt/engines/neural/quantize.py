"""Converts a model for CTranslate2, with 8-bit weights. That is the form that translates."""

import copy
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from ctranslate2.converters import transformers as loaders
from ctranslate2.specs.model_spec import visit_spec
from torch import Tensor

from freshmt.engines.neural import search
from freshmt.engines.neural.links import membership
from freshmt.engines.neural.model import FAMILIES, Model
from freshmt.engines.neural.shortlist import Shortlist
from freshmt.engines.neural.static import (
    DESCRIPTION,
    GENERAL_END,
    Description,
    Reading,
    read_description,
)
from freshmt.files import write_lines
from freshmt.formats.units import Pair
from freshmt.records import write_record

# A pair whose links are known in any two languages.
_NUMBERS = "59 63 15 43 75 72 61 48 71 55 84 37 74 27 46 22"
_SHUFFLED = "75 55 27 74 63 22 37 48 71 43 72 61 46 59 84 15"
# These show the sizes of a model's states and, where it has no pairs, how it attends.
_SENTENCES = [
    "If you have saved the new file, you can close the small window.",
    "The old man said that he had never seen such a beautiful garden.",
    "She wants to know why the red train will not leave the station.",
]
_SAMPLE_PAIRS = 6
_ROUNDS = 3
_MOST_GENERAL_PAIRS = 50_000


def quantize(
    model: Model,
    folder: Path,
    pairs: Sequence[Pair],
    start: Path | None = None,
    out_of_domain: Sequence[Pair] = (),
) -> None:
    """`start` is the converted form of the model that this one was tuned from, on `pairs`."""
    if start and start.is_dir():
        before = read_description(start)
        reading, shortlist, general = before.reading, before.shortlist, before.general
    else:
        reading, shortlist, general = _best_reading(model, pairs), Shortlist(), Shortlist()
    new = Shortlist.of(pairs, model.subwords)
    sample = out_of_domain[:: math.ceil(len(out_of_domain) / _MOST_GENERAL_PAIRS) or 1]
    shortlist, general = shortlist + new, general + new + Shortlist.of(sample, model.subwords)
    vocabulary = model.subwords.vocabulary
    controls = list(dict.fromkeys([model.end, model.unknown, *model.opening]))
    spec = _spec(model, controls)
    spec.decoder.alignment_layer = spec.decoder.alignment_layer.dtype.type(reading.layer)
    spec.decoder.alignment_heads = spec.decoder.alignment_heads.dtype.type(0)  # All of them.
    spec.validate()
    spec.optimize(quantization="int8")
    folder.mkdir()
    spec.save(str(folder))
    candidates = {"": {*controls, *shortlist.targets}, GENERAL_END: {*general.targets}}
    if vocabulary.is_shared:
        candidates |= {str(n): {n} for n in general.sources - {*model.banned}}
    lines = (f"{key}\t{' '.join(map(str, sorted(own)))}" for key, own in candidates.items())
    write_lines(folder / "vmap.txt", sorted(lines))
    banned = sorted({*model.banned} - {*vocabulary.forced})
    description = Description(
        vocabulary, model.max_tokens, banned, reading, shortlist, general, controls
    )
    write_record(folder / DESCRIPTION, description)


@torch.no_grad()
def _spec(model: Model, controls: list[int]) -> Any:
    """A token is named by its number, since a tokenizer's names need not fit the model's rows."""
    network = copy.copy(model.network)
    network.config = config = copy.copy(network.config)
    # Marian's own loader takes the start token's embedding for zero, though training moves it.
    # BART's wants to be told these.
    config.normalize_before = config.model_type == "mbart"
    config.normalize_embedding = config.model_type in ("bart", "mbart")
    spec = getattr(loaders, FAMILIES[config.model_type])().get_model_spec(network)

    def copy_tensor(owner: Any, name: str, value: Any) -> None:
        if isinstance(value, Tensor):  # Quantising overwrites it.
            setattr(
                owner, name.rpartition("/")[2], value.detach().contiguous().to("cpu", copy=True)
            )

    visit_spec(spec, copy_tensor)
    _balance_output_layer(model, spec.decoder)
    # CTranslate2 remembers a token's place in the first shortlist that had it. So those that it
    # looks up come first, where they never move.
    (source,), target = spec.encoder.embeddings, spec.decoder
    for register, layers in (
        (spec.register_source_vocabulary, [source]),
        (spec.register_target_vocabulary, [target.embeddings, target.projection]),
    ):
        rows = range(len(layers[0].weight))
        order = list(dict.fromkeys([*(n for n in controls if n in rows), *rows]))
        register(list(map(str, order)))
        for layer in layers:
            layer.weight = layer.weight[order]
            if isinstance(getattr(layer, "bias", None), Tensor):
                layer.bias = layer.bias[order]
    # The only name that it will not know is GENERAL_END.
    spec.config.eos_token = spec.config.unk_token = str(model.end)
    spec.config.bos_token = spec.config.decoder_start_token = str(model.opening[0])
    return spec


def _balance_output_layer(model: Model, decoder: Any) -> None:
    """A few of the last states are huge, which would leave the others hardly a bit of their 8.

    So each is divided by a factor, and its weights multiplied (Xiao et al. 2023, SmoothQuant). The
    same few are huge for any text. The other layers lose nothing that shows.
    """
    text, room = " ".join(_SENTENCES), model.max_tokens - len(model.opening)
    sources, targets = model.subwords.source(text)[:room], model.subwords.target(text)[:room]
    states = _decoded(model, sources, targets).last_hidden_state[0]
    powers = states.square().mean(0).cpu(), decoder.projection.weight.square().mean(0)
    # A state that is silent on this text need not be so on every one.
    ours, theirs = (power + power.median() for power in powers)
    factors = (ours / theirs) ** 0.25
    norm = decoder.layer_norm if decoder.pre_norm else decoder.layer[-1].ffn.layer_norm
    norm.gamma /= factors
    if isinstance(getattr(norm, "beta", None), Tensor):
        norm.beta /= factors
    decoder.projection.weight *= factors


@torch.no_grad()
def _best_reading(model: Model, pairs: Iterable[Pair]) -> Reading:
    """CTranslate2 returns the attention of one layer, which must be one that finds word links.

    Some heads look at a subword's source while they predict it, others once it is the decoder's
    input (Chen et al. 2020), and most do neither. So each head is read at both steps. A reading
    counts by how well it finds shuffled numbers, and by how well it agrees with the others. The
    layer and step whose readings count for most, and agree best with the mean, are taken.
    """
    sample = []
    for source, target in pairs:
        if 8 <= len(source.split()) <= 25 and model.examples([(source, target)]):
            sample.append((source, target))
        if len(sample) == _SAMPLE_PAIRS:
            break
    else:
        own = zip(_SENTENCES, search.translate(model, _SENTENCES), strict=True)
        sample += [pair for pair in own if model.examples([pair])]
    numbers = _readings(model, _NUMBERS, _SHUFFLED)
    right = [_NUMBERS.split().index(number) for number in _SHUFFLED.split()]
    # The root, because a head that is poor at numbers may be good at words.
    prior = numbers[..., right].diagonal(0, -2, -1).mean(-1).clamp(min=1e-9).sqrt()
    total = 1e-9 * prior.sum(2)
    for pair in sample:
        readings, weights = _readings(model, *pair), prior
        for _ in range(_ROUNDS):
            mean = torch.tensordot(weights / weights.sum(), readings, 3)
            mutual = mean.square() / (mean.sum(0) * mean.sum(1, keepdim=True)).clamp(min=1e-9)
            agreement = (readings * mutual).sum((-2, -1)).clamp(min=1e-9)
            weights = prior * agreement.square()
        total += agreement.sum(2) * weights.sum(2).sqrt()
    step, layer = divmod(int(total.argmax()), total.shape[1])
    return Reading(layer, step)


def _readings(model: Model, source: str, target: str) -> Tensor:
    """Attention by step, layer, head, target word and source word."""
    subwords, room = model.subwords, model.max_tokens - len(model.opening)
    sources = subwords.source(source)[: model.max_tokens]
    targets = subwords.target(target)[len(subwords.forced) : -1][:room]
    prefix = len(subwords.vocabulary.prefix)

    def words(tokens: list[int], text: str, is_target: bool) -> Tensor:
        spans = [word.span() for word in re.finditer(r"\w+|\S", text)]
        return torch.from_numpy(membership(subwords.pieces(tokens, is_target), text, spans))

    theirs, ours = words(sources[prefix:-1], source, False), words(targets, target, True)
    ours /= ours.sum(1, keepdim=True).clamp(min=1)
    layers = _decoded(model, sources, targets).cross_attentions
    heads = torch.cat(layers)[:, :, len(model.opening) - 1 :, prefix:-1].cpu() @ theirs.T
    return torch.stack([ours @ heads[:, :, :-1], ours @ heads[:, :, 1:]])


def _decoded(model: Model, sources: list[int], targets: list[int]) -> Any:
    """The decoder's states and attention, when it is made to write `targets`."""
    return model.network.get_decoder()(
        input_ids=torch.tensor([model.opening + targets], device=model.device),
        encoder_hidden_states=model.encode(torch.tensor([sources], device=model.device)),
        use_cache=False,
        output_attentions=True,
    )
