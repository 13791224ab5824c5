"""Commands that take batches and single pairs out, and let them back."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated

from cyclopts import Parameter

from freshmt.cli.common import HERE, Json, Where, print_json, print_records
from freshmt.corpus import retraction
from freshmt.corpus.ledger import pardon
from freshmt.corpus.retraction import StoredPair, Wanted, readmit_pairs, retract_pairs
from freshmt.corpus.slices import Slice
from freshmt.engines import all_engines, engine_named
from freshmt.engines.release import live_manifests
from freshmt.errors import InputError
from freshmt.locks import is_locked
from freshmt.text.normalize import normalize


@Parameter(name="*")
@dataclass(frozen=True)
class _Flags(Where):
    source: Annotated[str | None, Parameter(allow_leading_hyphen=True, help="Its pairs.")] = None
    target: Annotated[str | None, Parameter(allow_leading_hyphen=True, help="The same.")] = None
    as_json: Json = False


_NO_FLAGS = _Flags()
_Batches = Annotated[str, Parameter(help="Whole; or where to look for the text.")]


def retract(*batch: _Batches, flags: _Flags = _NO_FLAGS) -> None:
    """Take batches, or single pairs, out of all later updates."""
    project, wanted = flags.open(), _wanted(batch, flags.source, flags.target)
    with project.ledger() as ledger:
        batches = list(map(ledger.find_batch, batch))
        if wanted:
            pairs = _found(retract_pairs(project, ledger, wanted, [b.id for b in batches]), "pair")
            batches, data = [], [Slice(pair.batch, pair.row, pair.row + 1) for pair in pairs]
        else:
            pairs, data = [], [Slice(one.id, 0, one.size) for one in batches]
            with ledger.transaction():
                for one in batches:
                    ledger.move_batches([one.id], one.state, "retracted")
    # Slow is the later of the two.
    forgotten_by = {
        live.engine: max(live.lineage.forgotten_by(project.settings, data), default=None)
        for live in live_manifests(project)
    }
    if flags.as_json:
        print_json(
            {"batches": [b.id for b in batches], "pairs": pairs, "forgotten_by": forgotten_by}
        )
        return
    for one in batches:
        print(f"Retracted batch {one.id} ({one.name}).")
    _print_pairs("Retracted, and kept out if delivered again", pairs)
    for engine, kind in forgotten_by.items():
        knows = f"knows it until the next {kind} update" if kind else "was not trained on it"
        print(f"The {engine_named(engine).title} release {knows}.")
    if pairs and any(is_locked(project.state, kind) for kind in ("slow", "quick")):
        print("The update that is running may still learn it. Ask again when that has ended.")


def readmit(*batch: _Batches, flags: _Flags = _NO_FLAGS) -> None:
    """Let refused, quarantined or retracted batches, or retracted pairs, back in."""
    project, wanted, pairs = flags.open(), _wanted(batch, flags.source, flags.target), []
    with project.ledger() as ledger:
        batches = list(map(ledger.find_batch, batch))
        ids = [one.id for one in batches]
        if wanted:
            batches = []
            pairs = _found(readmit_pairs(project, ledger, wanted, ids), "retracted pair")
        else:
            with ledger.transaction():
                for one in batches:
                    ledger.move_batches([one.id], one.state, "active")
                for engine in all_engines():
                    pardon(ledger, engine, ids)
    if flags.as_json:
        print_json({"batches": [one.id for one in batches], "pairs": pairs})
        return
    for one in batches:
        print(f"Batch {one.id} ({one.name}) is active.")
    _print_pairs("Back in training by the next slow update", pairs)


def retracted(*, as_json: Json = False, where: Where = HERE) -> None:
    """List the pairs that were retracted singly."""
    project = where.open()
    with project.ledger() as ledger:
        rows = list(map(asdict, retraction.retracted(project, ledger)))
    print_records(as_json, "Retracted pairs", ["batch", "row", "source", "target"], rows)


def _wanted(batches: Sequence[str], source: str | None, target: str | None) -> Wanted | None:
    texts = [text for text in (source, target) if text is not None]
    if not all(map(normalize, texts)) or not (texts or batches):
        raise InputError("Name a BATCH, or give a pair's text with --source, --target or both.")
    return Wanted(source, target) if texts else None


def _found(pairs: list[StoredPair], what: str) -> list[StoredPair]:
    if not pairs:
        raise InputError(f"No {what} has that text. Give the whole segment, with its punctuation.")
    return pairs


def _print_pairs(title: str, pairs: list[StoredPair]) -> None:
    if pairs:
        print_records(False, title, ["batch", "source", "target"], list(map(asdict, pairs)))
