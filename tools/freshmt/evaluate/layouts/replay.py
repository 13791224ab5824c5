"""Plans each row's updates with the planner of real ones, into one graph of shared steps."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from freshmt.config.folder import Folder
from freshmt.config.settings import HeldOut, Settings
from freshmt.corpus.slices import Sample, Slice
from freshmt.corpus.snapshot import Snapshot
from freshmt.engines.interface import Candidate, Kind, Planning, Request
from freshmt.engines.phrase.lineage import PhraseLineage
from freshmt.engines.phrase.plan import plan_phrase_based
from freshmt.engines.steps import Graph, Ref
from freshmt.evaluate.layouts.history import History
from freshmt.evaluate.layouts.rows import OUT_ONLY, Row
from freshmt.evaluate.stages import ScoreOptions, plan_translation

_Candidate = Candidate[PhraseLineage]


@dataclass(frozen=True)
class Translations:
    """One system's, of the pairs that are reported and, if it competes, of those that decide."""

    reported: Ref
    deciding: Ref | None


@dataclass(frozen=True)
class Replayed:
    row: Row
    candidate: _Candidate
    tuned: Translations
    # With the earlier slow update's weights, unless the update itself has to tune.
    not_retuned: Translations | None = None
    # The steps that the new pairs cause, whoever has run them.
    update: tuple[Ref, ...] = ()
    tuning: Ref | None = None

    @property
    def targets(self) -> list[Ref]:
        systems = [self.tuned, *([self.not_retuned] if self.not_retuned else [])]
        outputs = [ref for system in systems for ref in (system.reported, system.deciding)]
        return [ref for ref in (*self.update, self.tuning, *outputs) if ref]


class Replay:
    def __init__(
        self,
        folder: Folder,
        history: History,
        settings: Settings,
        rows: Sequence[Row],
        live: PhraseLineage | None,
    ) -> None:
        self.history = history
        self.graph = Graph(folder)
        # Scores never use online learning, so no row tunes for it.
        no_tier = settings.live.model_copy(update={"tier": False})
        self.settings = settings.model_copy(
            update={"held_out": HeldOut(dev=0, gate=0), "live": no_tier}
        )
        # A slow update keeps the casing model and OUT's alignments of the release before it. So
        # every row has the same ones, and they are the live release's if there is one.
        if live:
            live = replace(live, sample=Sample())
        self._seed = self._plan(history.earlier, self.settings, "slow", live).lineage
        self.rows = [self._replay(row) for row in rows]

    @property
    def targets(self) -> list[Ref]:
        return [ref for row in self.rows for ref in row.targets]

    def _replay(self, row: Row) -> Replayed:
        history, settings = self.history, row.applied_to(self.settings)
        start = history.out_only if row.name == OUT_ONLY else history.earlier
        before = self._plan(start, settings, "slow", self._seed)
        if row.kind is None:
            return Replayed(row, before, self._translations(row, before, competes=False))
        after = self._plan(history.later, settings, row.kind, before.lineage)
        tuned, not_retuned = after, None
        if after.weights == before.weights:
            tuned = self._plan(history.later, settings, "quick", before.lineage, tune=True)
            # Re-tuned weights were fitted to the dev pairs, which so cannot judge if that pays.
            not_retuned = self._translations(row, after, competes=history.basis != "dev")
        update = self._steps_of(after.system) - self._steps_of(before.system) - {tuned.weights}
        translations = self._translations(row, tuned, competes=row.kind == "quick")
        return Replayed(row, tuned, translations, not_retuned, tuple(sorted(update)), tuned.weights)

    def _plan(
        self,
        snapshot: Snapshot,
        settings: Settings,
        kind: Kind,
        live: PhraseLineage | None,
        tune: bool = False,
    ) -> _Candidate:
        if live and kind == "slow":
            # Only a row like the live one could inherit its weights, and so would start ahead.
            live = replace(live, tuned=None)
        request = Request(kind, tune=tune, gate=False)
        return plan_phrase_based(Planning(self.graph, snapshot, settings, request), live)

    def _translations(self, row: Row, candidate: _Candidate, competes: bool) -> Translations:
        planning = Planning(self.graph, self.history.later, self.settings, Request("quick"))

        def translate(label: str, pairs: list[Slice], score: ScoreOptions | None = None) -> Ref:
            label = f"{label}, {row.name}"
            return plan_translation(planning, label, candidate.system, pairs, score)

        history, score = self.history, ScoreOptions.of(self.settings)
        if not history.test:
            only = translate(history.basis, history.deciding, score)
            return Translations(only, only if competes else None)
        deciding = translate(history.basis, history.deciding) if competes else None
        return Translations(translate("test", history.test, score), deciding)

    def _steps_of(self, target: Ref) -> set[Ref]:
        found: set[Ref] = set()
        waiting = [target]
        while waiting:
            if (ref := waiting.pop()) not in found and ref in self.graph.steps:
                found.add(ref)
                waiting += self.graph.steps[ref].needs.values()
        return found
