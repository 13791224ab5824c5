"""Word links between a sentence and its translation, read from the model's cross-attention.

Some heads look at a subword's source while they predict it, others once it is the decoder's input
(Chen et al. 2020), and most do neither. Which do what differs between models, so each head is read
at both steps. A reading counts by how well it finds shuffled numbers, and by how well it agrees
with the others on the sentence in hand.
"""

import copy
import html
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from freshmt.engines.neural.model import Model

# A word's range of characters.
Span = tuple[int, int]

_ROUNDS = 3
_IDENTICAL_FACTOR = 2
_LEAST_ATTENTION = 0.1
# A word's further links need this share of the attention in its first. The bar is higher for a
# source word: an article or a preposition with no source of its own attends to its noun's.
_FURTHER_TARGET, _FURTHER_SOURCE = 0.8, 0.4

# A pair whose links are known in any two languages.
_NUMBERS = "59 63 15 43 75 72 61 48 71 55 84 37 74 27 46 22"
_SHUFFLED = "75 55 27 74 63 22 37 48 71 43 72 61 46 59 84 15"

_CHARACTER = re.compile(r"&#?\w+;|[^▁]")

_eager_decoders: WeakKeyDictionary[Model, Any] = WeakKeyDictionary()
_priors: WeakKeyDictionary[Model, Tensor] = WeakKeyDictionary()


@torch.no_grad()
def word_links(
    model: Model,
    source: str,
    source_words: Sequence[Span],
    target: str,
    target_words: Sequence[Span],
) -> list[tuple[int, int]]:
    """Sorted (source word, target word) pairs. A word that the model has no room for gets none."""
    if not (source_words and target_words):
        return []
    readings = _readings(model, source, source_words, target, target_words)
    attention = _consensus(readings, _prior(model))
    theirs = [source[start:end].casefold() for start, end in source_words]
    ours = [target[start:end].casefold() for start, end in target_words]
    identical = torch.tensor([[word == other for other in theirs] for word in ours])
    return _competitive_links(attention.where(~identical, attention * _IDENTICAL_FACTOR))


def _readings(
    model: Model,
    source: str,
    source_words: Sequence[Span],
    target: str,
    target_words: Sequence[Span],
) -> Tensor:
    """The attention of each head at each of the two steps: reading by target by source word."""
    sources = model.subwords.source(source)
    empty = model.subwords.source("")[:-1]
    prefix = next((n for n, token in enumerate(empty) if token != sources[n]), len(empty))
    targets = model.subwords.target(target)[len(model.subwords.forced) : -1]
    source_room, target_room = model.max_tokens - 1, model.max_tokens - len(model.opening)
    theirs = _membership(model, sources[prefix:-1], source, source_words)[:, : source_room - prefix]
    ours = _membership(model, targets, target, target_words)[:, :target_room]
    ours /= ours.sum(1, keepdim=True).clamp(min=1)

    row = torch.tensor([sources[:-1][:source_room] + sources[-1:]], device=model.device)
    layers = _eager_decoder(model)(
        input_ids=torch.tensor([model.opening + targets[:target_room]], device=model.device),
        encoder_hidden_states=model.encode(row),
        use_cache=False,
        output_attentions=True,
    ).cross_attentions
    # What goes to the prefix and the end token is left out: a head with nothing to say rests there.
    heads = torch.cat(layers, 1)[0, :, len(model.opening) - 1 :, prefix:-1].cpu() @ theirs.T
    return torch.cat([ours @ heads[:, :-1], ours @ heads[:, 1:]])


def _prior(model: Model) -> Tensor:
    """A weight for each reading. In a short sentence, those that are one word off agree as well."""
    if model not in _priors:
        words = [number.span() for number in re.finditer(r"\d+", _NUMBERS)]
        readings = _readings(model, _NUMBERS, words, _SHUFFLED, words)
        right = [_NUMBERS.split().index(number) for number in _SHUFFLED.split()]
        # The root, because a head that is poor at numbers may be good at words.
        _priors[model] = readings[:, :, right].diagonal(0, 1, 2).mean(1).clamp(min=1e-9).sqrt()
    return _priors[model]


def _consensus(readings: Tensor, prior: Tensor) -> Tensor:
    """Their mean, weighted towards those that agree with it where two words choose each other."""
    mean = torch.tensordot(prior / prior.sum(), readings, 1)
    for _ in range(_ROUNDS):
        mutual = mean.square() / (mean.sum(0) * mean.sum(1, keepdim=True)).clamp(min=1e-9)
        agreement = (readings * mutual).sum((1, 2)).clamp(min=1e-9)
        weights = prior * agreement.square()
        mean = torch.tensordot(weights / weights.sum(), readings, 1)
    return mean


def _competitive_links(attention: Tensor) -> list[tuple[int, int]]:
    """The strongest first. Each link has at least one word that had none before (Melamed 2000)."""
    strong = attention > _LEAST_ATTENTION
    candidates = zip(attention[strong].tolist(), strong.nonzero().tolist(), strict=True)
    of_source: dict[int, float] = {}
    of_target: dict[int, float] = {}
    links = []
    for weight, (j, i) in sorted(candidates, key=lambda candidate: -candidate[0]):
        if i in of_source and j in of_target:
            continue
        bar = max(_FURTHER_TARGET * of_source.get(i, 0), _FURTHER_SOURCE * of_target.get(j, 0))
        if weight >= bar:
            of_source.setdefault(i, weight)
            of_target.setdefault(j, weight)
            links.append((i, j))
    return sorted(links)


def _eager_decoder(model: Model) -> Any:
    """The same weights, with the kind of attention that can be read.

    Switching the model's own would disturb the threads that are translating with it.
    """
    if model not in _eager_decoders:
        shared = {id(weights): weights for weights in model.network.parameters()}
        decoder = copy.deepcopy(model.network.get_decoder(), shared)
        for module in decoder.modules():
            if hasattr(module, "config"):
                module.config._attn_implementation = "eager"
        _eager_decoders[model] = decoder
    return _eager_decoders[model]


def _membership(model: Model, tokens: list[int], text: str, words: Sequence[Span]) -> Tensor:
    """Word by token: 1 where they share a character. Slow tokenizers give no offsets."""
    pieces = model.subwords.tokenizer.convert_ids_to_tokens(tokens)
    owners = [n for n, piece in enumerate(pieces) for _ in piece]
    found = list(_CHARACTER.finditer("".join(pieces)))
    places = [place for place, character in enumerate(text) if not character.isspace()]
    spelled, written = [html.unescape(one[0]) for one in found], [text[n] for n in places]
    covers = torch.zeros(len(text), len(tokens))
    for _, a, a_end, b, b_end in SequenceMatcher(None, spelled, written, False).get_opcodes():
        steps = max(a_end - a, b_end - b) if a < a_end and b < b_end else 0
        for step in range(steps):
            start, end = found[a + step * (a_end - a) // steps].span()
            covers[places[b + step * (b_end - b) // steps], owners[start] : owners[end - 1] + 1] = 1
    return torch.stack([covers[start:end].sum(0) for start, end in words]).clamp(max=1)
