"""The steps that make each kind of model, on whichever toolchain the settings choose."""

from collections.abc import Sequence
from typing import Any

from freshmt.config.settings import Settings
from freshmt.plan.lineage import Model, Text
from freshmt.plan.slices import Slice, size_of
from freshmt.plan.steps import Graph, Ref
from freshmt.store.snapshot import Snapshot

Slices = Sequence[Slice]


class Recipes:
    def __init__(
        self, graph: Graph, snapshot: Snapshot, settings: Settings, options: list[str]
    ) -> None:
        self._graph = graph
        self._batches = {batch.id: batch for batch in snapshot.batches}
        self._settings = settings
        self._options = options

    def tokens(self, slices: Slices) -> dict[str, Ref]:
        return {
            batch: self._graph.add(
                "tokenize",
                self._batches[batch].name,
                self._batches[batch].size,
                {},
                batch=batch,
                languages=[self._settings.source, self._settings.target],
                options=self._options,
            )
            for batch in dict.fromkeys(piece.batch for piece in slices)
        }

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
        pairs, add = size_of(data), self._graph.add
        tokens = self.tokens([*data, *context])
        if self._settings.toolchain_of("align") == "embedded":
            needs = tokens | {f"priors{n}": ref for n, ref in enumerate(priors)}
            spec = {"context": context, "effort": self._settings.alignment.effort}
            return add(
                "align", label, pairs, needs, data=data, tool="eflomal", save_priors=save, **spec
            )
        corpus = {"corpus": add("corpus", label, pairs, tokens, data=[*data, *context])}
        sides = ("source", "target")
        classes = {side: add("classes", label, pairs, corpus, side=side) for side in sides}
        halves = {side: add("giza", label, pairs, corpus | classes, side=side) for side in sides}
        return add("align", label, pairs, halves | tokens, data=data, tool="symal")

    def table(
        self, label: str, data: Slices, text: Text, links: dict[str, Ref], with_reordering: bool
    ) -> tuple[Model, Model | None]:
        pairs, add, table = size_of(data), self._graph.add, self._settings.table
        needs = self._cased(data, text) | {f"links:{batch}": ref for batch, ref in links.items()}
        spec: dict[str, Any] = {"data": data, "casing": self._settings.casing}
        maker = self._settings.toolchain_of("table")
        if maker == "embedded":
            spec |= table.model_dump() | {"tool": "embedded", "reordering": with_reordering}
            made = reordering = add("table", label, pairs, needs, **spec)
        else:
            extract = {
                "extract": add("extract", label, pairs, needs, **spec, max_length=table.max_length)
            }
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
