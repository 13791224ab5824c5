"""Greedy search with the weights that a stream is tuning: in batches, or with a draft to go by."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice

import torch

from freshmt.engines.neural import subwords
from freshmt.engines.neural.model import Model, new_cache

# Translates rows of source tokens into rows of target tokens.
Search = Callable[[list[list[int]]], list[list[int]]]

# Source tokens -> a likely translation.
Drafts = dict[tuple[int, ...], list[int]]

_BATCH_TOKENS = {"cpu": 2048, "cuda": 32768}
# Guessed tokens checked in one pass. On a CPU, a dozen cost about half as much again as one.
_GUESSES = {"cpu": 12, "cuda": 48}


def translate(model: Model, segments: Sequence[str], search: Search | None = None) -> list[str]:
    """One translation for each segment; an empty segment gives an empty one."""
    parts = [model.subwords.source_parts(segment, model.max_tokens) for segment in segments]
    rows = [row for part in parts for row in part]
    found = iter(search(rows) if search else greedy(model, rows))
    return [" ".join(model.subwords.text(next(found)) for _ in part) for part in parts]


def longest_output(model: Model, source: list[int]) -> int:
    return subwords.longest_output(source, model.max_tokens - len(model.opening))


@torch.no_grad()
def greedy(model: Model, sources: list[list[int]]) -> list[list[int]]:
    outputs: list[list[int]] = [[] for _ in sources]
    waiting = sorted(range(len(sources)), key=lambda row: -len(sources[row]))
    while waiting:
        size = max(1, _BATCH_TOKENS[model.device.type] // len(sources[waiting[0]]))
        rows, waiting = waiting[:size], waiting[size:]
        batch = model.pad_rows([sources[row] for row in rows], model.pad)
        batch = batch.to(model.device)
        states, cache = model.encode(batch), new_cache()
        targets = torch.tensor([model.opening] * len(rows), device=model.device)
        ended: set[int] = set()
        while len(ended) < len(rows):
            # Dropping finished rows copies the cache, so it waits until there are several.
            if 5 * len(ended) >= len(rows):
                places = [place for place, row in enumerate(rows) if row not in ended]
                rows, ended = [rows[place] for place in places], set()
                kept = torch.tensor(places, device=model.device)
                batch, states, targets = batch[kept], states[kept], targets[kept]
                cache.batch_select_indices(kept)
            targets = model.best_next(batch, states, targets, cache)[:, -1:]
            for row, token in zip(rows, targets[:, 0].tolist(), strict=True):
                if row not in ended and token != model.end:
                    outputs[row].append(token)
                if token == model.end or len(outputs[row]) == longest_output(model, sources[row]):
                    ended.add(row)
    return outputs


def draft(model: Model, segments: Sequence[str]) -> Drafts:
    rows = [
        row
        for segment in segments
        for row in model.subwords.source_parts(segment, model.max_tokens)
    ]
    return dict(zip(map(tuple, rows), greedy(model, rows), strict=True))


@torch.no_grad()
def greedy_from_draft(model: Model, source: list[int], draft: list[int]) -> list[int]:
    """What `greedy` gives, whatever the draft, and in fewer passes the better the draft is.

    A pass checks a run of guessed tokens at once. It keeps those that the model would have chosen
    itself, and the model's own choice at the first difference (speculative decoding).
    """
    predict = _predictor(model, source)
    limit = longest_output(model, source)
    output: list[int] = []
    guess = draft
    while len(output) < limit:
        guess = guess[: min(_GUESSES[model.device.type], limit - len(output) - 1)]
        chosen = predict(model.opening + output, guess)
        agreed = next((n for n, token in enumerate(guess) if token != chosen[n]), len(guess))
        output += chosen[: agreed + 1]
        if model.end in output:
            return output[: output.index(model.end)]
        guess = _next_guess(output, draft) or chosen[agreed + 1 :]
    return output


def _next_guess(output: list[int], draft: list[int]) -> list[int]:
    """What follows the output's last tokens in a loop of its own, or else in the draft."""
    for period in range(1, len(output) // 3 + 1):
        if output[-2 * period :] == output[-3 * period : -period]:
            return list(islice(cycle(output[-period:]), max(_GUESSES.values())))
    for size in (3, 2, 1):
        tail = output[-size:]
        if ends := [end for end in range(size, len(draft)) if draft[end - size : end] == tail]:
            return draft[min(ends, key=lambda end: abs(end - len(output))) :]
    return []


def _predictor(model: Model, source: list[int]) -> Callable[[list[int], list[int]], list[int]]:
    """A function that gives the model's choice after the settled tokens and after each guess."""
    sources = torch.tensor([source], device=model.device)
    states, cache = model.encode(sources), new_cache()

    def predict(settled: list[int], guess: list[int]) -> list[int]:
        if (refuted := cache.get_seq_length() - len(settled) + 1) > 0:
            cache.crop(-refuted)
        targets = torch.tensor([(settled + guess)[cache.get_seq_length() :]], device=model.device)
        return model.best_next(sources, states, targets, cache)[0, -len(guess) - 1 :].tolist()

    return predict
