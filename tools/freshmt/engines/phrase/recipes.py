"""The steps that make each kind of model, on whichever toolchain the settings choose."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from freshmt.corpus.imported import ImportedModel, Role
from freshmt.corpus.slices import Slice, shard_bounds, shards_of, size_of
from freshmt.engines.interface import Planning
from freshmt.engines.phrase import tokens as tokenizing
from freshmt.engines.phrase.align import stages as aligning
from freshmt.engines.phrase.lineage import Component, Text
from freshmt.engines.phrase.pack import Packing, pack
from freshmt.engines.phrase.tables import stages as tables
from freshmt.engines.steps import Job, Ref, as_shards
from freshmt.records import Record

Slices = Sequence[Slice]

_ALIGNER_REVISION = 2
_MOSES_TABLE_REVISION = 1


class Recipes:
    def __init__(self, planning: Planning, text: Text) -> None:
        self._graph, snapshot, self._settings, request = planning
        self._on_cluster = self._settings.cluster.profile_for(request.kind) is not None
        self._batches = {batch.id: batch for batch in snapshot.batches}
        self._text = text

    def tokens(self, slices: Slices) -> dict[str, Ref]:
        return {batch: self._tokens(batch) for batch in dict.fromkeys(p.batch for p in slices)}

    def casing(self, slices: list[Slice], imported: dict[str, str]) -> Ref:
        """`imported` names the stored truecasing model, if any, of the source and the target."""
        if len(imported) == 2:
            slices = []
        spec, needs = tokenizing.CasingData(slices, imported), self.tokens(slices)
        stored = (Path(model).parts[0] for model in imported.values())
        return self._graph.add(tokenizing.casing, spec, needs, "", size_of(slices), stored=stored)

    def alignment(
        self, label: str, data: Slices, priors: list[Ref], context: Slices = (), save: bool = True
    ) -> Ref:
        """`context` is aligned too, but not kept. MGIZA may `save` priors, but reads none."""
        settings, add, pairs = self._settings, self._graph.add, size_of(data)
        cluster, embedded = settings.cluster, settings.toolchain_of("align") == "embedded"
        shards = shards_of(data, cluster.shard_pairs if embedded else cluster.mgiza_shard_pairs)
        known = {f"priors{n}": ref for n, ref in enumerate(priors)}
        spec = aligning.Embedded(
            list(data), list(context), settings.alignment.effort, _ALIGNER_REVISION, save
        )
        if len(shards) == 1 and embedded:
            return self._embedded_links(aligning.align, label, spec, known)
        if len(shards) == 1:
            return self._mgiza(aligning.align, label, spec.data, context, save)
        parts = list(zip(_numbered(label, len(shards)), shards, strict=True))
        if embedded:
            specs = {n: replace(spec, data=one, context=[]) for n, one in parts}
            # Before their last sweep the shards pool their counts, so each learns from all.
            surveys = (
                self._embedded_links(aligning.survey, *part, known) for part in specs.items()
            )
            known["priors"] = add(aligning.priors, None, as_shards(surveys), label, pairs)
            links = [self._embedded_links(aligning.links, *part, known) for part in specs.items()]
        else:
            links = [self._mgiza(aligning.links, *part, [], save) for part in parts]
        needs = self.tokens(data) | as_shards(links)
        return add(aligning.join_links, spec.data, needs, label, pairs)

    def table(
        self, label: str, data: list[Slice], text: Text, links: dict[str, Ref], reorders: bool
    ) -> tuple[Component, Component | None]:
        """With a reordering table, if it `reorders`."""
        maker, pairs = self._settings.toolchain_of("table"), size_of(data)

        def needs(part: Slices) -> dict[str, Ref]:
            return self._cased(part, text) | {f"links:{p.batch}": links[p.batch] for p in part}

        if maker == "embedded":
            made = reordering = self._embedded_table(label, data, needs, reorders)
        else:
            made, reordering = self._moses_tables(label, data, needs(data))
        return (
            Component("table", self._packed("table", made, maker), pairs),
            Component("reordering", self._packed("reordering", reordering, maker), pairs)
            if reorders
            else None,
        )

    def lm(self, label: str, data: list[Slice], text: Text) -> Component:
        maker, order = self._settings.toolchain_of("lm"), self._settings.lm.order
        prunable = self._prunable(data) if self._settings.lm.prune and maker == "embedded" else 0
        spec = tables.Estimating(data, self._settings.casing, maker, order, prunable)
        made = self._graph.add(tables.lm, spec, self._cased(data, text), label, size_of(data))
        return Component(
            "lm", self._packed("lm", made, maker), size_of(data), {"order": str(order)}
        )

    def imported(self, model: ImportedModel) -> Component:
        """A model of the user's own Moses system, in the form that the decoder loads."""
        spec = replace(self._packing(model.role), stored=model.file)
        ref = self._graph.add(pack, spec, {}, f"imported {model.role}", stored=[model.file.folder])
        return Component(model.role, ref, options=model.options)

    def _tokens(self, batch: str) -> Ref:
        name, size = self._batches[batch].name, self._batches[batch].size
        add = partial(self._graph.add, stored=[batch])
        languages, text = (self._settings.source, self._settings.target), self._text
        spec = tokenizing.Tokenizing(
            batch, languages, text.options, None, text.patterns, text.revision
        )
        ref = add(tokenizing.tokenize, spec, {}, name, size)
        if len(bounds := shard_bounds(size, self._settings.cluster.shard_pairs)) > 1:
            shards = (
                add(tokenizing.tokens, replace(spec, rows=(a, b)), {}, label, b - a)
                for label, (a, b) in zip(_numbered(name, len(bounds)), bounds, strict=True)
            )
            self._graph.spread(ref, shards)
        return ref

    def _embedded_links(
        self,
        stage: Callable[[Job, aligning.Embedded], None],
        label: str,
        spec: aligning.Embedded,
        priors: dict[str, Ref],
    ) -> Ref:
        needs = self.tokens(spec.data + spec.context) | priors
        return self._graph.add(stage, spec, needs, label, size_of(spec.data))

    def _mgiza(
        self,
        stage: Callable[[Job, aligning.Symal], None],
        label: str,
        data: list[Slice],
        context: Slices,
        save: bool,
    ) -> Ref:
        add = partial(self._graph.add, label=label, pairs=size_of(data))
        tokens, sides = self.tokens([*data, *context]), tokenizing.SIDES
        text = {"text": add(aligning.giza_text, [*data, *context], tokens)}
        classes = {side: add(aligning.classes, side, text) for side in sides}
        halves = {side: add(aligning.giza, side, text | classes) for side in sides}
        return add(stage, aligning.Symal(data, save), halves | tokens)

    def _embedded_table(
        self,
        label: str,
        data: list[Slice],
        needs: Callable[[Slices], dict[str, Ref]],
        reorders: bool,
    ) -> Ref:
        add, casing, table = self._graph.add, self._settings.casing, self._settings.table

        def spec(part: list[Slice]) -> tables.EmbeddedTable:
            how = table.max_length, table.good_turing, table.keep_best, reorders
            prunable = self._prunable(part) if table.prune else 0
            return tables.EmbeddedTable(part, casing, *how, prunable)

        shards = shards_of(data, self._settings.cluster.table_shard_pairs)
        if len(shards) == 1:
            return add(tables.table, spec(data), needs(data), label, size_of(data))
        # So that their counts can be read back.
        specs = (replace(spec(one), good_turing=False, reordering=True) for one in shards)
        parts = (
            add(tables.phrases, one, needs(one.data), name, size_of(one.data))
            for name, one in zip(_numbered(label, len(shards)), specs, strict=True)
        )
        return add(tables.table, spec(data), as_shards(parts), label, size_of(data))

    def _prunable(self, data: Slices) -> int:
        """Out-of-domain pairs come first in every component."""
        return size_of(takewhile(lambda piece: self._batches[piece.batch].domain == "out", data))

    def _moses_tables(
        self, label: str, data: list[Slice], needs: dict[str, Ref]
    ) -> tuple[Ref, Ref]:
        # On one machine a single job already uses every core, and shards only add work.
        shards = shards_of(data, self._settings.cluster.shard_pairs) if self._on_cluster else []
        add = partial(self._graph.add, label=label, pairs=size_of(data))
        table = self._settings.table
        how = self._settings.casing, table.max_length
        extract = {"extract": add(tables.extract, tables.Extracting(data, *how), needs)}
        if len(shards) > 1:
            parts = (
                self._graph.add(
                    tables.phrases, tables.ExtractingShard(one, *how), needs, name, size_of(one)
                )
                for name, one in zip(_numbered(label, len(shards)), shards, strict=True)
            )
            self._graph.spread(extract["extract"], parts)
        halves = {
            half: add(tables.score, tables.Scoring(half, table.good_turing), extract)
            for half in ("direct", "inverse")
        }
        made = add(
            tables.table,
            tables.Consolidating(table.max_length, table.good_turing, table.keep_best),
            halves,
        )
        return made, add(tables.reordering, Record(), extract)

    def _cased(self, data: Slices, text: Text) -> dict[str, Ref]:
        casing = {"casing": text.casing} if self._settings.casing == "truecase" else {}
        return self.tokens(data) | casing

    def _packed(self, role: Role, made: Ref, maker: str) -> Ref:
        decoder, step = self._settings.decoder, self._graph.steps[made]
        if maker == decoder == "embedded":
            return made
        label = f"{step.label} {role}"
        return self._graph.add(pack, self._packing(role), {"model": made}, label, step.pairs)

    def _packing(self, role: Role) -> Packing:
        decoder = self._settings.decoder
        is_filtered = role == "table" and decoder != "embedded"
        return Packing(role, decoder, revision=_MOSES_TABLE_REVISION if is_filtered else 0)


def _numbered(label: str, count: int) -> list[str]:
    return [f"{label}, {number} of {count}" for number in range(1, count + 1)]
