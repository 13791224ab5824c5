"""A running mosesserver, or moses2 in server mode, that only this process can reach."""

import http.client
import tempfile
import threading
import time
import xmlrpc.client
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar
from xml.parsers.expat import ExpatError

from freshmt.engines.phrase.decode.ini import read_ini
from freshmt.engines.phrase.decode.markup import Markup, link_terms
from freshmt.engines.phrase.decode.results import Constraint, Constraints, Hypothesis
from freshmt.engines.phrase.moses.decoding import (
    check_escaped,
    failure,
    hide_astral,
    restore_astral,
)
from freshmt.engines.phrase.moses.isolation import IsolatedServer
from freshmt.engines.phrase.moses.process import Command
from freshmt.engines.phrase.moses.tools import DecoderProgram, Toolbox
from freshmt.errors import FreshmtError, InputError

_PROBE = "test ."
_CALL_ERRORS = (OSError, http.client.HTTPException, xmlrpc.client.Error, ExpatError)


class ServerProcess:
    """One run of the server. A call that it leaves unanswered for `deadline_s` stops it."""

    def __init__(
        self,
        command: Command,
        cwd: Path,
        inherited: Sequence[int],
        accept_exposure: bool,
        deadline_s: float,
    ) -> None:
        self._name, self._deadline_s = Path(str(command[0])).name, deadline_s
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._closing = threading.Lock()
        try:
            self._server = IsolatedServer(command, cwd, self._log, accept_exposure, inherited)
        except BaseException:
            self._log.close()
            raise
        self.pid, self.alive = self._server.pid, self._server.alive

    def await_loading(self, load_deadline_s: float) -> None:
        deadline = time.monotonic() + load_deadline_s
        while self.alive() and time.monotonic() < deadline:
            with suppress(OSError), self._server.connect(self._deadline_s):
                break
            time.sleep(0.05)
        else:
            late = f"did not load in {load_deadline_s:g} seconds"
            raise self.stop(late if self.alive() else "did not start")
        # Moses writes this file at a fixed path, and leaves it behind when it is killed.
        with suppress(OSError):
            Path(f"/tmp/moses-server.{self._server.port}.pid").unlink()

    def call(self, method: str, request: dict[str, object]) -> Any:
        body = xmlrpc.client.dumps((request,), method).encode()
        try:
            with closing(http.client.HTTPConnection("127.0.0.1")) as connection:
                connection.sock = self._server.connect(self._deadline_s)
                headers = {"Content-Type": "text/xml", "Connection": "close"}
                connection.request("POST", "/RPC2", body, headers)
                return xmlrpc.client.loads(connection.getresponse().read())[0][0]
        except TimeoutError as error:
            raise self.stop(f"gave no answer in {self._deadline_s:g} seconds") from error
        except xmlrpc.client.Fault as fault:
            raise FreshmtError(f"{self._name} refused a sentence: {fault.faultString}") from None
        except _CALL_ERRORS as error:
            raise self.stop("has stopped answering") from error

    def stop(self, problem: str) -> FreshmtError:
        with self._closing:
            self._server.close()
            message = f"{self._name} {problem}."
            return FreshmtError(message) if self._log.closed else failure(message, self._log)

    def close(self) -> None:
        with self._closing:
            self._server.close()
            self._log.close()


class MosesServer:
    """Returns once a real translation has come back.

    A server that spends `deadline_s` on one sentence is stopped: `alive()` then says to start
    another. moses2 gives one translation a sentence, with no features, links or phrases.
    """

    # Sent with each sentence. A switch that is not a string crashes the server.
    _options: ClassVar[dict[str, object]] = dict.fromkeys(
        ["add-score-breakdown", "word-align", "align", "no-ReportSegmentation"], "true"
    )

    def __init__(
        self,
        tools: Toolbox,
        ini: Path,
        *,
        program: DecoderProgram,
        threads: int,
        accept_exposure: bool = False,
        deadline_s: float = 60,
        load_deadline_s: float = 900,
    ) -> None:
        self._name = "mosesserver" if program == "moses" else program
        tools.require([self._name])
        if "xmlrpc-c" not in tools.built_with(self._name):
            raise InputError(f"{tools.find(self._name)} cannot serve. Rebuild Moses with xmlrpc-c.")
        self._tools, self._ini, self._threads = tools, ini, threads
        self._markup = Markup(read_ini(ini), program)
        self._accept_exposure = accept_exposure
        self._deadline_s, self._load_deadline_s = deadline_s, load_deadline_s
        # Requests wait here rather than in the server, so a deadline counts decoding alone.
        self._slots, self._turn = threading.Semaphore(threads), threading.Lock()
        self._process = self._start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def translate(
        self,
        sentences: Sequence[str],
        nbest: int = 1,
        distinct: bool = True,
        constraints: Constraints = (),
    ) -> list[list[Hypothesis]]:
        check_escaped(sentences)

        def translate_one(sentence: str, own: Sequence[Constraint]) -> list[Hypothesis]:
            with self._holding(1):
                return self._translate(self._process, sentence, own, nbest, distinct)

        constraints = constraints or [()] * len(sentences)
        if len(sentences) < 2:
            return list(map(translate_one, sentences, constraints))
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(translate_one, sentences, constraints))

    def alive(self) -> bool:
        return self._process.alive()

    def close(self) -> None:
        self._process.close()

    @contextmanager
    def _holding(self, slots: int) -> Iterator[None]:
        """In turn, so that a long document cannot keep out one who needs them all."""
        with ExitStack() as held:
            with self._turn:
                for _ in range(slots):
                    held.enter_context(self._slots)
            yield

    def _start(self) -> ServerProcess:
        return self._load(self._ini)

    def _load(self, ini: Path, inherited: Sequence[int] = ()) -> ServerProcess:
        command: Command = [
            *(self._tools.find(self._name), "-f", ini.absolute(), "-v", "0"),
            *("-threads", self._threads, "-xml-input", self._markup.policy),
            *(["-output-hypo-score"] if self._name == "moses2" else []),
            # A finished connection holds its place for a moment, so leave room to spare.
            *("--server", "--server-maxconn", 15 + 4 * self._threads, "--server-port"),
        ]
        process = ServerProcess(
            command, ini.parent, inherited, self._accept_exposure, self._deadline_s
        )
        try:
            process.await_loading(self._load_deadline_s)
            if not self._translate(process, _PROBE, (), 1, True)[0].text:
                raise process.stop("gave an empty translation")
        except BaseException:
            process.close()
            raise
        return process

    def _translate(
        self,
        process: ServerProcess,
        sentence: str,
        constraints: Sequence[Constraint],
        nbest: int,
        distinct: bool,
    ) -> list[Hypothesis]:
        request = {
            "text": hide_astral(self._markup.apply(sentence, constraints)),
            # Scores come only with an n-best list.
            "nbest": nbest,
            "nbest-distinct": str(distinct).lower(),
        }
        reply = process.call("translate", request | self._options)
        if self._name == "moses2":
            score, _, text = reply["text"].partition(" ")
            return [Hypothesis(restore_astral(text.strip(" ")), float(score), {}, [], [])]
        return [link_terms(_hypothesis(entry), constraints) for entry in reply["nbest"]]


def _hypothesis(entry: dict[str, Any]) -> Hypothesis:
    return Hypothesis(
        text=restore_astral(entry["hyp"].strip(" ")),
        score=entry["totalScore"],
        features={name: dense for name, (dense, _) in entry["scores"].items()},
        links=[(link["source-word"], link["target-word"]) for link in entry["word-align"]],
        # The first entry is the empty hypothesis that every search starts from.
        phrases=[(p["src-start"], p["src-end"], p["tgt-start"]) for p in entry["align"][1:]],
    )
