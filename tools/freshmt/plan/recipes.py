"""The steps that make each kind of model, on whichever toolchain the settings choose."""

from collections.abc import Sequence
from typing import Any

from freshmt.config.settings import Settings
from freshmt.plan.lineage import Model, Text
from freshmt.plan.shards import shard_bounds, shards_of
from freshmt.plan.slices import Slice, size_of
from freshmt.plan.steps import Graph, Ref, as_shards
from freshmt.store.snapshot import Snapshot

Slices = Sequence[Slice]

# Each shard of an embedded table counts the whole corpus first, so more would gain little.
_MOST_TABLE_SHARDS = 4
# Part of a step's name. Raise it when the links change, or `slow --full` reuses the old ones.
_EFLOMAL_REVISION = 2


class Recipes:
    def __init__(
        self,
        graph: Graph,
        snapshot: Snapshot,
        settings: Settings,
        options: list[str],
        kind: str = "",
    ) -> None:
        self._on_cluster = settings.cluster.profile_for(kind) is not None
        self._graph = graph
        self._batches = {batch.id: batch for batch in snapshot.batches}
        self._settings = settings
        self._options = options

    def tokens(self, slices: Slices) -> dict[str, Ref]:
        return {batch: self._tokens(batch) for batch in dict.fromkeys(p.batch for p in slices)}

    def casing(self, slices: Slices, imported: dict[str, str]) -> Ref:
        """`imported` names the stored truecasing model, if any, of the source and the target."""
        if len(imported) == 2:
            slices = []
        needs = self.tokens(slices)
        return self._graph.add("casing", "", size_of(slices), needs, data=slices, imported=imported)

    def alignment(
        self, label: str, data: Slices, priors: list[Ref], context: Slices = (), save: bool = True
    ) -> Ref:
        """`context` is aligned too, but not kept. eflomal reads `priors`, and may `save` some."""
        cluster, embedded = (
            self._settings.cluster,
            self._settings.toolchain_of("align") == "embedded",
        )
        shards = shards_of(data, cluster.shard_pairs if embedded else cluster.mgiza_shard_pairs)
        known = {f"priors{n}": ref for n, ref in enumerate(priors)}
        if len(shards) == 1 and embedded:
            return self._eflomal("align", label, data, known, context=context, save_priors=save)
        if len(shards) == 1:
            return self._mgiza("align", label, data, context)
        parts = list(zip(_numbered(label, len(shards)), shards, strict=True))
        pairs, add = size_of(data), self._graph.add
        if embedded:
            # Between eflomal's two rounds the shards pool their counts, so each learns from all.
            spec: dict[str, Any] = {"context": [], "shard_of": pairs}
            surveys = (self._eflomal("survey", *part, known, **spec) for part in parts)
            known["priors"] = add("priors", label, pairs, as_shards(surveys))
            links = [self._eflomal("links", *p, known, save_priors=save, **spec) for p in parts]
        else:
            links = [self._mgiza("links", *part, []) for part in parts]
        needs = self.tokens(data) | as_shards(links)
        spec = {"data": data, "tool": "shards", "save_priors": save and embedded}
        return add("align", label, pairs, needs, **spec)

    def table(
        self, label: str, data: Slices, text: Text, links: dict[str, Ref], with_reordering: bool
    ) -> tuple[Model, Model | None]:
        pairs, add, table = size_of(data), self._graph.add, self._settings.table
        needs = self._cased(data, text) | {f"links:{batch}": ref for batch, ref in links.items()}
        spec: dict[str, Any] = {"data": data, "casing": self._settings.casing}
        maker = self._settings.toolchain_of("table")
        # On one machine a single job already uses every core, and shards only add work.
        shards = shards_of(data, self._settings.cluster.shard_pairs) if self._on_cluster else []
        if maker == "embedded":
            spec |= table.model_dump() | {"tool": "embedded", "reordering": with_reordering}
            made = reordering = add("table", label, pairs, needs, **spec)
            if len(shards) > 1:
                count = min(len(shards), _MOST_TABLE_SHARDS)
                self._graph.spread(
                    made,
                    (
                        add("phrases", name, pairs, needs, **spec, shard=[number, count])
                        for number, name in enumerate(_numbered(label, count))
                    ),
                )
        else:
            spec["max_length"] = table.max_length
            extract = {"extract": add("extract", label, pairs, needs, **spec)}
            if len(shards) > 1:
                self._graph.spread(
                    extract["extract"],
                    (
                        add("phrases", name, size_of(shard), needs, **spec | {"data": shard})
                        for name, shard in zip(_numbered(label, len(shards)), shards, strict=True)
                    ),
                )
            halves = {
                half: add("score", label, pairs, extract, half=half, good_turing=table.good_turing)
                for half in ("direct", "inverse")
            }
            made = add("table", label, pairs, halves, tool="consolidate", **table.model_dump())
            reordering = add("reordering", label, pairs, extract)
        return (
            Model(role="table", ref=self._packed("table", made, maker), pairs=pairs),
            Model(role="reordering", ref=self._packed("reordering", reordering, maker), pairs=pairs)
            if with_reordering
            else None,
        )

    def lm(self, label: str, data: Slices, text: Text) -> Model:
        maker, order = self._settings.toolchain_of("lm"), self._settings.lm.order
        spec = {"data": data, "casing": self._settings.casing, "tool": maker, "order": order}
        made = self._graph.add("lm", label, size_of(data), self._cased(data, text), **spec)
        ref = self._packed("lm", made, maker)
        return Model(role="lm", ref=ref, pairs=size_of(data), options={"order": str(order)})

    def imported(self, stored: dict[str, Any]) -> Model:
        """A model of the user's own Moses system, in the form that the decoder loads."""
        role, decoder = stored["role"], self._settings.decoder
        ref = self._graph.add(
            "pack", f"imported {role}", 0, {}, role=role, decoder=decoder, stored=stored["file"]
        )
        return Model(role=role, ref=ref, options=stored["options"])

    def _tokens(self, batch: str) -> Ref:
        name, size, add = self._batches[batch].name, self._batches[batch].size, self._graph.add
        languages = [self._settings.source, self._settings.target]
        spec: dict[str, Any] = {"batch": batch, "languages": languages, "options": self._options}
        ref = add("tokenize", name, size, {}, **spec)
        if len(bounds := shard_bounds(size, self._settings.cluster.shard_pairs)) > 1:
            parts = zip(_numbered(name, len(bounds)), bounds, strict=True)
            self._graph.spread(
                ref,
                (add("tokens", label, b - a, {}, **spec, rows=[a, b]) for label, (a, b) in parts),
            )
        return ref

    def _eflomal(
        self, stage: str, label: str, data: Slices, priors: dict[str, Ref], **spec: Any
    ) -> Ref:
        needs = self.tokens([*data, *spec["context"]]) | priors
        spec |= {"data": data, "tool": "eflomal", "effort": self._settings.alignment.effort}
        return self._graph.add(stage, label, size_of(data), needs, **spec, rev=_EFLOMAL_REVISION)

    def _mgiza(self, stage: str, label: str, data: Slices, context: Slices) -> Ref:
        pairs, add, tokens = size_of(data), self._graph.add, self.tokens([*data, *context])
        corpus = {"corpus": add("corpus", label, pairs, tokens, data=[*data, *context])}
        sides = ("source", "target")
        classes = {side: add("classes", label, pairs, corpus, side=side) for side in sides}
        halves = {side: add("giza", label, pairs, corpus | classes, side=side) for side in sides}
        return add(stage, label, pairs, halves | tokens, data=data, tool="symal")

    def _cased(self, data: Slices, text: Text) -> dict[str, Ref]:
        casing = {"casing": text.casing} if self._settings.casing == "truecase" else {}
        return self.tokens(data) | casing

    def _packed(self, role: str, made: Ref, maker: str) -> Ref:
        decoder = self._settings.decoder
        if maker == decoder == "embedded":
            return made
        step = self._graph.steps[made]
        return self._graph.add(
            "pack", f"{step.label} {role}", step.pairs, {"model": made}, role=role, decoder=decoder
        )


def _numbered(label: str, count: int) -> list[str]:
    return [f"{label}, {number} of {count}" for number in range(1, count + 1)]
