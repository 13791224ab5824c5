"""The phrase-based engine, as the rest of freshmt sees it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from freshmt.engines.interface import Candidate, Engine, Model, Planning
from freshmt.engines.phrase.lineage import PhraseLineage
from freshmt.engines.phrase.moses.tools import programs_for, toolbox
from freshmt.engines.release import Manifest
from freshmt.engines.steps import Environment

if TYPE_CHECKING:
    from freshmt.config.settings import Settings
    from freshmt.corpus.evidence import Lexicon
    from freshmt.corpus.project import Project


class PhraseEngine(Engine[PhraseLineage]):
    name = "smt"
    title = "phrase-based"
    lineage = PhraseLineage
    is_first = True
    tunes = True
    # Each batch is tokenised once in its life.
    lasting_stages = ("tokenize",)

    def plan(
        self, planning: Planning, base: Manifest[PhraseLineage] | None
    ) -> Candidate[PhraseLineage]:
        from freshmt.engines.phrase.plan import plan_phrase_based

        return plan_phrase_based(planning, base.lineage if base else None)

    def require(self, settings: Settings, environment: Environment) -> None:
        toolbox(environment).require(programs_for(settings))

    def load(self, system: Path, environment: Environment) -> Model:
        from freshmt.engines.phrase.model import open_model

        return open_model(system, environment)

    def serve(self, project: Project, release: Manifest[PhraseLineage]) -> Model:
        from freshmt.engines.phrase.model import MosesServerModel
        from freshmt.engines.phrase.online.weights import has_tier

        system, online = project.releases / release.id, project.settings.live
        if release.lineage.decoder != "embedded":
            return MosesServerModel(system, Environment.of(project), project.settings)
        if online.tier and has_tier(system):
            from freshmt.engines.phrase.online.learner import TierLearner

            return TierLearner(system, release.lineage, project.threads, online.max_pairs)
        return super().serve(project, release)

    def lexicon(self, system: Path) -> Lexicon | None:
        from freshmt.engines.phrase.lexicon import open_lexicon

        return open_lexicon(system)

    def word_translations(self, system: Path, words: Sequence[str]) -> dict[str, list[str]]:
        from freshmt.engines.phrase.lexicon import word_translations

        return word_translations(system, words)


ENGINE = PhraseEngine()
