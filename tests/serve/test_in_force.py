"""Random histories, against a plain model of what is in force. A real server gives the answers."""

import os
import random
import signal

import pytest

import toy
from freshmt.cli.main import main
from freshmt.corpus.edits import seal_edits
from freshmt.corpus.ledger import blame
from freshmt.engines.release import live_manifest
from serve.harness import until

SOURCES = ["Zork", "Frob", "Quux"]
TARGETS = ["Un", "Deux", "Trois"]


class Corpus:
    """Each pair is a dict. `out` holds the names of the batches that are not in force."""

    def __init__(self):
        self.pairs, self.out, self.retracted, self.clock = [], set(), set(), 0

    def arrive(self, source, target, batch, segment=None, *, sent):
        self.clock += 1
        same = [p["time"] for p in self.pairs if (p["source"], p["target"]) == (source, target)]
        time = self.clock if sent else min([self.clock, *same])
        pair = {"source": source, "target": target, "batch": batch, "segment": segment}
        self.pairs.append(pair | {"time": time, "sent": sent})

    def in_force(self, source):
        usable = [
            p
            for p in self.pairs
            if p["batch"] not in self.out and (p["source"], p["target"]) not in self.retracted
        ]

        def replaced(p):
            return p["segment"] and any(
                q["segment"] == p["segment"] and q["time"] > p["time"] for q in usable
            )

        rivals = [p for p in usable if p["source"] == source and not replaced(p)]
        return max(rivals, key=lambda p: p["time"], default=None)


class History:
    def __init__(self, folder, serve, rng):
        self.folder, self.serve, self.rng, self.model = folder, serve, rng, Corpus()
        self.server = serve(folder).ready()

    def run(self, *words):
        return main(["-C", str(self.folder), *map(str, words)])

    def draw(self):
        return self.rng.choice(SOURCES), self.rng.choice(TARGETS)

    def batches(self):
        with self.server.project.ledger() as ledger:
            return ledger.batches()

    def send(self):
        (source, target), segment = self.draw(), self.rng.choice([None, "1", "2"])
        status = self.server.correct(
            source, target, **{"id": segment, "document": "d"} if segment else {}
        )
        assert (status == "retracted") == ((source, target) in self.model.retracted)
        if status in ("added", "replaced"):
            (batch,) = (batch.id for batch in self.batches() if not batch.sealed)
            self.model.arrive(source, target, batch, segment, sent=True)
        assert status == "retracted" or self.answer(source) == target

    def add(self):
        pair, filler = self.draw(), (f"Filler {len(self.batches())}", "Rien")
        assert self.run("add", *toy.write_pairs(self.folder, [pair, filler])) == 0
        self.model.arrive(*pair, self.batches()[-1].id, sent=False)

    def retract(self):
        source, target = self.draw()
        if self.run("retract", "--source", source, "--target", target) == 0:
            self.model.retracted.add((source, target))

    def readmit(self):
        if self.model.retracted and self.rng.random() < 0.6:
            source, target = self.rng.choice(sorted(self.model.retracted))
            assert self.run("readmit", "--source", source, "--target", target) == 0
            self.model.retracted.remove((source, target))
        elif self.model.out:
            batch = self.rng.choice(
                sorted(self.model.out, key=[b.id for b in self.batches()].index)
            )
            assert self.run("readmit", batch) == 0
            self.model.out.remove(batch)

    def update(self):
        assert self.run("quick") == 0
        self.model.out -= (
            set(live_manifest(self.server.project, "smt").batches) - self.quarantined()
        )

    def quarantined(self):
        return {batch.id for batch in self.batches() if batch.state == "quarantined"}

    def refusal(self):
        """As the gate does, with the newest batch that no release has."""
        project = self.server.project
        with project.ledger() as ledger:
            seal_edits(project, ledger)
            known = {*live_manifest(project, "smt").batches, *self.model.out}
            new = [batch.id for batch in ledger.batches() if batch.id not in known][-1:]
            blame(ledger, "smt", new)
        self.model.out.update(new)

    def rollback(self):
        before = live_manifest(self.server.project, "smt")
        if self.run("rollback") == 0:
            self.model.out |= (
                before.batches.keys() - live_manifest(self.server.project, "smt").batches.keys()
            )

    def restart(self):
        self.server.process.kill()
        self.server.process.wait()
        self.server = self.serve(self.folder).ready()

    def answer(self, source):
        (found,) = self.server.translate(source).json()["translations"]
        return found["text"] if found["from_memory"] else None

    def check(self):
        wanted = [self.model.in_force(source) for source in SOURCES]
        assert list(map(self.answer, SOURCES)) == [pair and pair["target"] for pair in wanted]
        known = live_manifest(self.server.project, "smt").batches
        least = sum(bool(p and p["sent"] and p["batch"] not in known) for p in wanted)
        most = sum(bool(p and p["sent"]) for p in wanted)
        until(lambda: least <= self.server.engine()["tier_pairs"] <= most)


ACTIONS = {
    "send": 12,
    "add": 5,
    "retract": 4,
    "readmit": 5,
    "update": 2,
    "refusal": 2,
    "rollback": 2,
    "restart": 1,
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("FRESHMT_HISTORIES", 2))))
def test_the_server_answers_with_what_is_in_force(copied, serve, seed):
    rng, handler = random.Random(seed), signal.getsignal(signal.SIGTERM)
    history = History(copied(), serve, rng)
    actions = [name for name, count in ACTIONS.items() for _ in range(count)]
    try:
        for action in rng.sample(actions, len(actions)):
            print(action)  # shown if it fails
            getattr(history, action)()
            history.check()
    finally:
        signal.signal(signal.SIGTERM, handler)
