"""The phrase-based engine, as the rest of freshmt sees it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from freshmt.engines.interface import Candidate, Engine, Model, Planning
from freshmt.engines.phrase.lineage import PhraseLineage
from freshmt.engines.phrase.moses.tools import NO_MMSAPT, programs_for, toolbox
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

        if project.settings.live.tier and not why_no_learning(project, release):
            from freshmt.engines.phrase.online.learner import open_learner

            return open_learner(project, release)
        if release.lineage.decoder == "embedded":
            return super().serve(project, release)
        system = project.releases / release.id
        return MosesServerModel(system, Environment.of(project), project.settings)

    def advice(self, project: Project, release: Manifest[PhraseLineage]) -> list[str]:
        if release.lineage.decoder != "moses" or not project.settings.live.tier:
            return []
        # Where Moses is not to be found, as in a shell that lacks MOSES_ROOT, nothing is known.
        if not toolbox(Environment.of(project)).built_with("mosesserver"):
            return []
        return list(filter(None, [why_no_learning(project, release)]))

    def lexicon(self, system: Path) -> Lexicon | None:
        from freshmt.engines.phrase.lexicon import open_lexicon

        return open_lexicon(system)

    def word_translations(self, system: Path, words: Sequence[str]) -> dict[str, list[str]]:
        from freshmt.engines.phrase.lexicon import word_translations

        return word_translations(system, words)


def why_no_learning(project: Project, release: Manifest[PhraseLineage]) -> str | None:
    """What keeps a release from learning words and phrases online, and the cure."""
    from freshmt.engines.phrase.online.weights import has_tier

    decoder = release.lineage.decoder
    if decoder == "moses2":
        return f"{release.id} runs on moses2, which cannot learn. Set `moses.decoder: moses`."
    if decoder == "moses" and toolbox(Environment.of(project)).lacks_mmsapt():
        return NO_MMSAPT
    if has_tier(project.releases / release.id):
        return None
    if decoder == "moses":
        return (
            f"{release.id} has no word counts to align post-edits by, so it learns only exact "
            "repeats. Run `freshmt slow`, with in-domain pairs."
        )
    return f"{release.id} has no tier to learn in, which needs the embedded aligner."


ENGINE = PhraseEngine()
