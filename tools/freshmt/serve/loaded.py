"""A release as a worker process holds it. The server calls its methods by name."""

from collections.abc import Callable

from freshmt.decode.compose import INI
from freshmt.decode.results import Hypothesis
from freshmt.errors import InputError
from freshmt.release.engines import Engine, open_release, project_tools
from freshmt.release.live import LiveTranslator, has_tier
from freshmt.release.system import read_about
from freshmt.release.translator import Translator
from freshmt.serve.teaching import Teacher
from freshmt.store.project import Project


class LoadedRelease:
    def __init__(self, project: Project, track: str, release: str) -> None:
        system = project.releases / release
        program = read_about(system).decoder if track == "smt" else None
        self._gives_links = program != "moses2"
        # Once false, the server starts another worker.
        self.alive: Callable[[], bool] = lambda: True
        self._engine: Engine
        if program == "moses" or program == "moses2":
            from freshmt.decode.mosesserver import MosesServer

            tools = project_tools(project)
            tools.require(["mosesserver" if program == "moses" else program])
            moses = MosesServer(
                tools,
                system / INI,
                program=program,
                threads=project.threads,
                accept_exposure=project.settings.moses.accept_exposed_server,
                deadline_s=project.settings.server.deadline_s,
            )
            self._engine = Translator(system, moses)
            self.alive = moses.alive
        elif track == "nmt" and project.settings.neural.strategy != "static":
            from freshmt.serve.learning import LearningEngine

            self._engine = learning = LearningEngine(project, release)
            self.alive = learning.alive
        else:
            self._engine = open_release(project, release)
        # A probe goes to the release as it was built, and a request to this.
        self._adapted = self._engine
        self._teacher: Teacher | None = None
        if project.settings.live.tier and has_tier(system):
            learner = LiveTranslator(system, self._translator, project.settings.live.max_pairs)
            learner.warm_up()
            self._teacher, self._adapted = Teacher(project, release, learner), learner.translator

    def catch_up(self) -> int | None:
        """Bring the live tier up to the ledger. Gives its size, or None if there is no tier."""
        return self._teacher.catch_up() if self._teacher else None

    def translate(self, segments: list[str]) -> list[str]:
        if not self._gives_links:
            encoded = self._translator.text.encode([one for one in segments if "<" in one])
            if any(segment.tags for segment in encoded):
                raise InputError(
                    "This release runs on moses2, which cannot say where inline tags belong. "
                    "Send the text without tags, or build a release with `moses.decoder: moses`."
                )
        return self._adapted.translate(segments)

    def decode(self, sentence: str, nbest: int, distinct: bool) -> list[Hypothesis]:
        """Tokenised and escaped text, straight to the decoder."""
        return self._translator.decoder.translate([sentence], nbest, distinct)[0]

    def probe(self) -> None:
        self._engine.probe()

    def close(self) -> None:
        if self._teacher:
            self._teacher.close()
        self._engine.close()

    @property
    def _translator(self) -> Translator:
        assert isinstance(self._adapted, Translator)
        return self._adapted
