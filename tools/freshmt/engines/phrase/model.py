"""A loaded phrase-based system: sentences in, cased words out."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING

from freshmt.engines.interface import Model
from freshmt.engines.phrase.decode.embedded import EmbeddedDecoder
from freshmt.engines.phrase.decode.results import Decoder, Hypothesis
from freshmt.engines.phrase.lineage import Program
from freshmt.engines.phrase.moses.tools import toolbox
from freshmt.engines.phrase.system import CASING_MODELS, INI, read_about
from freshmt.engines.phrase.terms import TermForms, find_spellings
from freshmt.engines.steps import Environment
from freshmt.errors import InputError
from freshmt.text.casing import Caser
from freshmt.text.recasing import recase
from freshmt.text.sentences import Sentence
from freshmt.text.spacing import Detokenizer
from freshmt.text.words import Word, read_words

if TYPE_CHECKING:
    from freshmt.config.settings import Settings
    from freshmt.engines.phrase.decode.moses import MosesDecoder


class PhraseModel(Model):
    """It owns the decoder."""

    def __init__(self, system: Path, decoder: Decoder) -> None:
        self.about = about = read_about(system)
        self.casers = [Caser(about.casing, system / name) for name in CASING_MODELS]
        self._decoder, self._detokenizer = decoder, Detokenizer(about.source, about.target)
        self._forms = TermForms(about.target, about.tokenizer_options, self.casers[1])
        self.has_links, self._nbest = about.decoder != "moses2", 1

    def runner_up(self, rank: int) -> Model:
        other = copy(self)
        other._nbest = rank + 1
        return other

    def translate(self, sentences: Sequence[Sentence]) -> list[list[Word]]:
        source_caser, target_caser = self.casers
        for token in (token for sentence in sentences for token in sentence.tokens):
            token.model_form = source_caser.form(token.model_form, token.at_start)
        lines = [" ".join(token.model_form for token in one.tokens) for one in sentences]
        targets = self._forms.targets(sentences)
        if any(targets):
            constraints = [[target.constraint for target in own] for own in targets]
            found = self._decoder.translate(lines, self._nbest, True, constraints=constraints)
        else:
            found = self._decoder.translate(lines, self._nbest, True)
        translated, spellings = [], []
        for sentence, own, (*_, best) in zip(sentences, targets, found, strict=True):
            words = read_words(sentence.tokens, best.text, best.links)
            spellings.append(find_spellings(own, words, has_links=bool(best.links)))
            recase(sentence, words, target_caser, spellings[-1])
            translated.append(words)
        self._detokenizer.space([(s.tokens, w) for s, w in zip(sentences, translated, strict=True)])
        for words, spelt in zip(translated, spellings, strict=True):
            for j, spelling in spelt.items():
                words[j].gap = words[j].gap if spelling.gap is None else spelling.gap
        return translated

    def decode(self, tokens: str, nbest: int, distinct: bool) -> list[Hypothesis]:
        if tokens.islower():  # Many clients lower-case all that they send.
            tokens = " ".join(map(self.casers[0].from_lower_case, tokens.split()))
        return self._decoder.translate([tokens], nbest, distinct)[0]

    def close(self) -> None:
        self._detokenizer.close()
        self._forms.close()
        self._decoder.close()


class MosesServerModel(PhraseModel):
    """Moses stays loaded between requests."""

    def __init__(self, system: Path, environment: Environment, settings: "Settings") -> None:
        from freshmt.engines.phrase.decode.mosesserver import MosesServer

        self._server = MosesServer(
            toolbox(environment),
            system / INI,
            program="moses2" if read_about(system).decoder == "moses2" else "moses",
            threads=environment.threads,
            accept_exposure=settings.moses.accept_exposed_server,
            deadline_s=settings.server.deadline_s,
        )
        super().__init__(system, self._server)

    def translate(self, sentences: Sequence[Sentence]) -> list[list[Word]]:
        if self.about.decoder == "moses2" and any(one.has_tags for one in sentences):
            raise InputError(
                "This release runs on moses2, which cannot say where inline tags belong. "
                "Send the text without tags, or build a release with `moses.decoder: moses`."
            )
        return super().translate(sentences)

    def alive(self) -> bool:
        return self._server.alive()


def open_model(system: Path, environment: Environment) -> PhraseModel:
    return PhraseModel(system, open_decoder(system / INI, read_about(system).decoder, environment))


def open_decoder(
    ini: Path, program: Program, environment: Environment, scratch: Path | None = None
) -> "EmbeddedDecoder | MosesDecoder":
    if program == "embedded":
        return EmbeddedDecoder(ini, threads=environment.threads)
    from freshmt.engines.phrase.decode.moses import MosesDecoder

    tools, threads = toolbox(environment), environment.threads
    return MosesDecoder(tools, ini, program=program, threads=threads, scratch=scratch)
