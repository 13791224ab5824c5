"""A third engine, which a test installs: it translates word for word, by position."""

from __future__ import annotations

import json

from freshmt.corpus.selection import Selection, whole
from freshmt.corpus.slices import Sample, Slice, size_of
from freshmt.engines.interface import Candidate, Engine, Lineage, Model
from freshmt.engines.release import ABOUT, About
from freshmt.engines.steps import Job
from freshmt.records import Record, write_record
from freshmt.text.plain import PlainSentence


class WordLineage(Lineage, frozen=True):
    trained: list[Slice]

    def slices(self):
        return self.trained


class Counting(Record, frozen=True):
    about: About
    data: list[Slice]


def word_list(job: Job, spec: Counting):
    words = {}
    for source, target in job.pairs(spec.data):
        words |= zip(source.split(), target.split(), strict=False)
    (job.out / "words.json").write_text(json.dumps(words))
    write_record(job.out / ABOUT, spec.about)


class WordModel(Model):
    def __init__(self, system):
        self._words = json.loads((system / "words.json").read_text())

    def translate(self, sentences):
        return [
            plain.words(" ".join(self._words.get(word, word) for word in plain.text.split()))
            for plain in map(PlainSentence, sentences)
        ]


class WordEngine(Engine[WordLineage]):
    name = "words"
    title = "word-for-word"
    lineage = WordLineage

    def plan(self, planning, base):
        graph, snapshot, settings, _ = planning
        data = Selection(snapshot, Sample()).trainable(whole(snapshot.active("train")))
        spec = Counting(About(self.name, settings.source, settings.target), data)
        system = graph.add(word_list, spec, {}, stored=(piece.batch for piece in data))
        return Candidate(system, WordLineage(Sample(), data), {"Words": size_of(data)}, False)

    def load(self, system, environment):
        return WordModel(system)


ENGINE = WordEngine()
