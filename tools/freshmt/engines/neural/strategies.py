"""The seven ways to learn from a stream of post-edits (Turchi et al. 2017)."""

import math
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from freshmt.config.neural import NeuralSettings, Strategy
from freshmt.engines.neural import search
from freshmt.engines.neural.model import Example, Model
from freshmt.engines.neural.pool import Pool
from freshmt.engines.neural.trainer import Trainer, known_pairs, rate_share
from freshmt.formats.units import Pair


class Recipe(NamedTuple):
    tunes_on_match: bool = False
    restores: bool = False
    pool_grows: bool = False
    tunes_on_post_edit: bool = False


RECIPES: dict[Strategy, Recipe] = {
    "static": Recipe(),
    "a-priori-no-pe": Recipe(True, restores=True),
    "a-priori-keep-general": Recipe(True, restores=True, pool_grows=True),
    "a-priori-keep-local": Recipe(True, pool_grows=True),
    "a-posteriori": Recipe(tunes_on_post_edit=True),
    "double-update-general": Recipe(True, restores=True, pool_grows=True, tunes_on_post_edit=True),
    "double-update-local": Recipe(True, pool_grows=True, tunes_on_post_edit=True),
}


def replayed(count: int, seed: int, *collections: Sequence[Pair]) -> list[Pair]:
    """Up to `count` pairs, drawn evenly from all the collections without joining them."""
    total = sum(map(len, collections))
    drawn = []
    for place in random.Random(seed).sample(range(total), min(count, total)):
        for pairs in collections:
            if place < len(pairs):
                drawn.append(pairs[place])
                break
            place -= len(pairs)
    return drawn


class Learner:
    """For each sentence, call `prepare`, then `translate`, then `learn`."""

    def __init__(
        self,
        model: Model,
        settings: NeuralSettings,
        folder: Path,
        training: Sequence[Pair] = (),
        post_edits: Sequence[Pair] = (),
        training_index: Path | None = None,
    ) -> None:
        """`folder` keeps the indexes. `post_edits` are those that the model has learned already."""
        self._model, self._settings = model, settings
        self._recipe = RECIPES[settings.strategy]
        self._training, self._post_edits = training, list(post_edits)
        self.trainer = Trainer(model, settings)
        self._rate_share = rate_share(settings, known_pairs(model))
        self._must_restore = False
        # Newest first, which is the order that ties are broken in.
        self._pools: list[Pool] = []
        if self._recipe.pool_grows:
            self._pools.append(Pool(folder / "post-edits", post_edits))
        if self._recipe.tunes_on_match and training:
            self._pools.append(Pool(training_index or folder / "training", training))

    def prepare(self, source: str) -> None:
        """Tune on the pairs whose sources are most like this one."""
        settings = self._settings
        found = [match for pool in self._pools for match in pool.matches(source, settings.matches)]
        best = sorted(found, key=lambda match: -match.similarity)[: settings.matches]
        best = [match for match in best if match.similarity >= settings.min_similarity]
        if not (examples := self._model.examples(match.pair for match in best)):
            return
        if self._recipe.restores:
            self.trainer.remember()
            self._must_restore = True
        epochs, rate_factor = settings.epochs, 1.0
        if settings.scale_by_similarity:
            epochs = max(1, int(4 * best[0].similarity))
            rate_factor = math.sqrt(best[0].similarity)
        self._tune(examples, epochs, rate_factor)

    def translate(self, source: str, drafts: search.Drafts) -> str:
        """`drafts` change only the speed."""

        def from_drafts(rows: list[list[int]]) -> list[list[int]]:
            return [
                search.greedy_from_draft(self._model, row, drafts.get(tuple(row), []))
                for row in rows
            ]

        return search.translate(self._model, [source], from_drafts)[0]

    def learn(self, pair: Pair) -> bool:
        """False if the pair was unusable, or its loss was not finite."""
        settings = self._settings
        if self._must_restore:
            self.trainer.restore()
            self._must_restore = False
        examples = self._model.examples([pair])
        learned = bool(examples)
        if examples and self._recipe.tunes_on_post_edit:
            seen = len(self._post_edits)
            older = replayed(settings.replay, seen, self._training, self._post_edits)
            examples += self._model.examples(older)
            learned = self._tune(examples, settings.epochs)
        self._post_edits.append(pair)
        if self._recipe.pool_grows:
            self._pools[0].add(pair)
        return learned

    def _tune(self, examples: list[Example], epochs: int, rate_factor: float = 1.0) -> bool:
        rate_factor *= self._rate_share
        return all(self.trainer.step(examples, rate_factor) for _ in range(epochs))
