"""Plans on an imaginary store: the planner needs only sizes and keys."""

from dataclasses import replace

import numpy as np

from freshmt.config.settings import Settings
from freshmt.plan.candidates import Request, Standing
from freshmt.plan.lineage import Lineage
from freshmt.plan.phrase_based import pending_pairs, plan_phrase_based
from freshmt.plan.steps import Graph
from freshmt.store.ledger import Batch
from freshmt.store.snapshot import Snapshot

NOTHING_HELD_OUT = {"dev": 0, "gate": 0}


class History:
    def __init__(self, **settings):
        self.settings = {"source": "en", "target": "fr", **settings}
        self.batches, self.keys = [], {}
        self.live = self.lineage = self.candidate = None
        self.built, self.ran = {}, []

    def add(self, name, size, domain="in", role="train", like=()):
        """`like` lists the (batch, row) that this batch's first pairs are equal to."""
        keys = np.arange(size, dtype=np.uint64) + np.uint64(len(self.batches) << 32)
        for row, (batch, other) in enumerate(like):
            keys[row] = self.keys[batch][other, 0]
        self.keys[name] = np.stack([keys, keys], axis=1)
        self.batches.append(Batch(name, name, domain, role, size))

    def change(self, name, **fields):
        self.batches = [replace(b, **fields) if b.id == name else b for b in self.batches]

    @property
    def snapshot(self):
        return Snapshot(self.batches, self.keys.__getitem__)

    @property
    def pending(self):
        return pending_pairs(self.snapshot, self.lineage)

    def run(self, kind, **flags):
        graph = Graph()
        self.candidate = candidate = plan_phrase_based(
            graph, self.snapshot, Settings(**self.settings), Request(kind, **flags), self.live
        )
        self.ran = []
        for target in candidate.targets:
            self._build(graph, target)
        self.live = Standing(f"release {len(self.built)}", candidate.system, candidate.lineage)
        self.lineage = Lineage.model_validate(candidate.lineage)
        return self

    def _build(self, graph, ref):
        if ref not in self.built:
            self.built[ref] = step = graph.steps[ref]
            self.ran.append(step)
            for need in step.needs.values():
                self._build(graph, need)

    def work(self, stage):
        """Label -> pairs, of that stage's steps in the last run."""
        return {step.label: step.pairs for step in self.ran if step.stage == stage}

    def trained(self):
        return {(piece.batch, row) for piece in self.lineage.slices() for row in piece.rows()}
