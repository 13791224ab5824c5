"""Plans on an imaginary store: the planner needs only sizes and keys."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from freshmt.config.folder import Folder
from freshmt.config.settings import Settings
from freshmt.corpus.ledger import Batch
from freshmt.corpus.snapshot import Snapshot
from freshmt.engines import engine_named
from freshmt.engines.interface import Planning, Request
from freshmt.engines.release import Manifest
from freshmt.engines.steps import Graph
from freshmt.ops.status import pending_pairs
from freshmt.update.gate import plan_gate

NOTHING_HELD_OUT = {"dev": 0, "gate": 0}


class History:
    def __init__(self, engine="smt", root=Path("absent"), **settings):
        self.engine, self.folder = engine_named(engine), Folder(root)
        self.settings = {"source": "en", "target": "fr", **settings}
        self.batches, self.keys = [], {}
        self.live = self.lineage = self.candidate = self.gate = None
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
        return pending_pairs(self.snapshot, self.live)

    def run(self, kind, **flags):
        graph, settings = Graph(self.folder), Settings(**self.settings)
        planning = Planning(graph, self.snapshot, settings, Request(kind, **flags))
        candidate = self.engine.plan(planning, self.live)
        manifest = Manifest.of(candidate, self.engine.name, len(self.built), kind)
        gate = plan_gate(planning, candidate, self.live)
        self.ran, self.gate = [], graph.steps[gate]
        for target in (candidate.system, *self.gate.needs.values()):
            self._build(graph, target)
        self.candidate, self.live, self.lineage = candidate, manifest, candidate.lineage
        self.warnings = candidate.warnings + candidate.lineage.overdue(settings)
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
