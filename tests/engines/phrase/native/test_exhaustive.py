"""The decoder against a search of every derivation, written from the model's definition."""

import random
from itertools import product
from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshmt.engines.phrase.decode.embedded import EmbeddedDecoder
from freshmt.engines.phrase.decode.ini import Feature, MosesIni
from freshmt.engines.phrase.lm import build_lm, write_arpa

SIZES = {"R": 6, "Distortion0": 1, "LM0": 1, "LM1": 1, "WordPenalty0": 1, "PhrasePenalty0": 1}
SIZES |= {"TM0": 2, "TM1": 2}


class RandomSystem:
    def __init__(self, rng, folder, limit):
        def phrase(letters, shortest, longest):
            return tuple(rng.choices(letters, k=rng.randint(shortest, longest)))

        def entries(name, pairs, size):
            table = {pair: [rng.randint(1, 100) / 100 for _ in range(size)] for pair in pairs}
            rows = [(*pair, map(str, scores)) for pair, scores in table.items()]
            (folder / name).write_text(
                "".join(" ||| ".join(map(" ".join, row)) + "\n" for row in rows)
            )
            return table

        self.limit = limit
        self.tables = {
            name: entries(name, [(phrase("abc", 1, 2), phrase("wxyz", 0, 3)) for _ in range(5)], 2)
            for name in ("TM0", "TM1")
        }
        pairs = [pair for table in self.tables.values() for pair in table] + [(("d",), ("d",))]
        self.reordering = entries("R", rng.sample(pairs, len(pairs) * 2 // 3), 6)
        self.lms = {}
        for name, order in {"LM0": 4, "LM1": 2}.items():
            text = "".join(" ".join(phrase("wxy", 0, 6)) + "\n" for _ in range(8))
            (folder / "text").write_text(text)
            build_lm(folder / "text", folder / name, order=order, scratch=folder)
            write_arpa(folder / name, folder / "arpa")
            rows = [line.split("\t") for line in (folder / "arpa").read_text().splitlines()]
            self.lms[name] = {
                tuple(row[1].split()): (float(row[0]), float([*row, 0][2]))
                for row in rows
                if len(row) > 1
            }
        self.weights = {
            name: [rng.randint(-30, 100) / 100 for _ in range(size)] for name, size in SIZES.items()
        }
        self.write_ini(folder / "moses.ini")

    def write_ini(self, path):
        plain = ["UnknownWordPenalty", "Distortion", "WordPenalty", "PhrasePenalty"]
        table = {"num-features": "2", "table-limit": "0"}
        features = [
            *(Feature(kind, f"{kind}0") for kind in plain),
            *(Feature("PhraseDictionaryMemory", n, {"path": n, **table}) for n in self.tables),
            *(Feature("KENLM", name, {"path": name}) for name in self.lms),
            Feature("LexicalReordering", "R", {"path": "R", "type": "msd-bidirectional-fe"}),
        ]
        sections = {"mapping": ["0 T 0", "1 T 1"], "distortion-limit": [str(self.limit)]}
        MosesIni(features, self.weights, sections | {"stack": ["1000000"]}).write(path)

    def options(self, source):
        """Each (table, target); the table is None for a copied word."""
        found = [(n, t) for n, table in self.tables.items() for s, t in table if s == source]
        return found or ([(None, source)] if len(source) == 1 else [])

    def orders(self, left, last_end=0):
        """Every allowed sequence of spans that covers the positions in `left`."""
        if not left:
            yield []
        for start, end in product(left, [position + 1 for position in left]):
            span = set(range(start, end))
            jumps = [abs(start - last_end), 0 if start == min(left) else end - min(left)]
            if span and span <= left and (self.limit < 0 or max(jumps) <= self.limit):
                yield from ([(start, end), *rest] for rest in self.orders(left - span, end))

    def derivations(self, words):
        for spans in self.orders(set(range(len(words)))):
            for choices in product(*(self.options(words[a:b]) for a, b in spans)):
                yield self.describe(words, spans, choices)

    def describe(self, words, spans, choices):
        features = {name: [0.0] * size for name, size in SIZES.items()}
        before, scores_before = (-1, 0), None
        for (start, end), (table, target) in zip(spans, choices, strict=True):
            pair = (words[start:end], target)
            for i, score in enumerate(self.tables[table][pair] if table else []):
                features[table][i] += log(score)
            turn = 0 if start == before[1] else 1 if end == before[0] else 2
            if scores := self.reordering.get(pair):
                features["R"][turn] += log(scores[turn])
            if scores_before:
                features["R"][3 + turn] += log(scores_before[3 + turn])
            features["Distortion0"][0] -= abs(start - before[1])
            before, scores_before = (start, end), scores
        output = [word for _, target in choices for word in target]
        features |= {"WordPenalty0": [-len(output)], "PhrasePenalty0": [len(spans)]}
        features |= {name: [sentence_score(lm, output)] for name, lm in self.lms.items()}
        score = -100 * sum(table is None for table, _ in choices) + sum(
            weight * value
            for name, values in features.items()
            for weight, value in zip(self.weights[name], values, strict=True)
        )
        return score, " ".join(output), flat(features)


def sentence_score(lm, words):
    def backed_off(ngram):
        if ngram in lm:
            return lm[ngram][0]
        return lm.get(ngram[:-1], (0, 0))[1] + backed_off(ngram[1:])

    known = ("<s>", *(word if (word,) in lm else "<unk>" for word in words), "</s>")
    return log(10) * sum(backed_off(known[max(0, i - 4) : i]) for i in range(2, len(known) + 1))


def flat(features):
    return [value for name in SIZES for value in features[name]]


@given(
    seed=st.integers(0, 10**6),
    limit=st.sampled_from([-1, 0, 1, 2, 3]),
    words=st.lists(st.sampled_from("abcd"), min_size=2, max_size=5).map(tuple),
)
def test_decoder_matches_exhaustive_search(tmp_path_factory, seed, limit, words):
    folder = tmp_path_factory.mktemp("system")
    system = RandomSystem(random.Random(seed), folder, limit)
    words = words[:4] if limit < 0 else words
    every = sorted(system.derivations(words), reverse=True)
    best_of_text = {text: score for score, text, _ in reversed(every)}
    decoder = EmbeddedDecoder(folder / "moses.ini")

    [listed] = decoder.translate([" ".join(words)], nbest=25, distinct=False)
    assert [h.score for h in listed] == pytest.approx([row[0] for row in every[:25]], abs=1e-3)
    [distinct] = decoder.translate([" ".join(words)], nbest=25)
    expected = sorted(best_of_text.values(), reverse=True)[:25]
    assert [h.score for h in distinct] == pytest.approx(expected, abs=1e-3)
    assert len({h.text for h in distinct}) == len(distinct)
    for hypothesis in listed + distinct:
        assert pytest.approx(flat(hypothesis.features), abs=1e-3) in [
            features
            for score, text, features in every
            if text == hypothesis.text and abs(score - hypothesis.score) < 1e-3
        ]
