"""Terms in Moses's XML input: `the <term translation="Ebene ">layer</term>`."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from freshmt.engines.phrase.decode.ini import MosesIni
from freshmt.engines.phrase.decode.results import Constraint, Form, Hypothesis
from freshmt.engines.phrase.decode.supported import LM
from freshmt.engines.phrase.moses.decoding import check_escaped
from freshmt.engines.phrase.moses.tools import DecoderProgram

_WORD = re.compile("[^ ]+")


class Markup:
    def __init__(self, ini: MosesIni, program: DecoderProgram) -> None:
        # moses2 has no `constraint`, which keeps the phrases that have the term, and takes one
        # translation for a span.
        self._has_choices = program == "moses"
        self.policy = "constraint" if self._has_choices else "exclusive"
        self._longest = int(ini.sections.get("max-phrase-length", ["20"])[0])
        lms = (feature.name for feature in ini.features if feature.kind == LM)
        self._lm_weight = sum(abs(weight) for name in lms for weight in ini.weights.get(name, ()))

    def apply(self, sentence: str, constraints: Sequence[Constraint]) -> str:
        """The sentence is escaped, so nothing of its own can be taken for a tag."""
        if not constraints:
            return sentence
        words = _WORD.findall(sentence)
        for start, end, forms, *_ in constraints:
            # moses would never use a longer one, and moses2 would crash.
            if end - start <= self._longest:
                words[start] = f"<term {self._attributes(forms)}> {words[start]}"
                words[end - 1] += " </term>"
        return " ".join(words)

    def _attributes(self, forms: Sequence[Form]) -> str:
        # Moses reads `\"` as an escape and `span="` as an attribute, so a space ends each form.
        texts = [" ".join(form.words).replace('"', "&quot;") + " " for form in forms]
        check_escaped(texts)
        if not self._has_choices:
            return f'translation="{texts[0]}"'
        chances = (f"{math.exp(-form.cost * self._lm_weight):.4g}" for form in forms)
        return f'translation="{"||".join(texts)}" prob="{"||".join(chances)}"'


def link_terms(hypothesis: Hypothesis, constraints: Sequence[Constraint]) -> Hypothesis:
    """Moses gives marked-up words no links. These run along the diagonal of their phrase."""
    if not constraints or not hypothesis.phrases:
        return hypothesis
    spans = {(constraint.start, constraint.end - 1) for constraint in constraints}
    linked, links = {i for i, _ in hypothesis.links}, list(hypothesis.links)
    ends = [*(phrase[2] for phrase in hypothesis.phrases[1:]), len(_WORD.findall(hypothesis.text))]
    for (first, last, start), end in zip(hypothesis.phrases, ends, strict=True):
        if (first, last) in spans and linked.isdisjoint(range(first, last + 1)) and start < end:
            sources, targets = last + 1 - first, end - start
            steps = max(sources, targets)
            links += [
                (first + n * sources // steps, start + n * targets // steps) for n in range(steps)
            ]
    return replace(hypothesis, links=links)
