"""Commands that take batches and single pairs out, and let them back."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from freshmt.cli.common import Args, Commands, command, print_json, print_records, project_of
from freshmt.errors import InputError

if TYPE_CHECKING:
    from freshmt.plan.slices import Slice
    from freshmt.store.project import Project
    from freshmt.store.retraction import StoredPair, Wanted

_RELEASES = {"smt": "The live release", "nmt": "The neural model"}


def add_commands(commands: Commands) -> None:
    for run in (retract, readmit):
        parser = command(commands, run.__name__, run, json_flag=True)
        parser.add_argument(
            "batches", metavar="BATCH", nargs="*", help="whole; or where to look for the text"
        )
        parser.add_argument("--source", metavar="TEXT", help="only the pairs with this source")
        parser.add_argument("--target", metavar="TEXT", help="only those with this translation")
    command(commands, "retracted", retracted, json_flag=True)


def retract(args: Args) -> None:
    """take batches, or single pairs, out of all later updates"""
    from freshmt.plan.slices import Slice
    from freshmt.store.locks import is_locked
    from freshmt.store.retraction import retract_pairs

    project, wanted = project_of(args), _wanted(args)
    with project.ledger() as ledger:
        batches = [ledger.find_batch(name) for name in args.batches]
        if wanted:
            pairs = _found(retract_pairs(project, ledger, wanted, [b.id for b in batches]), "pair")
            batches, data = [], [Slice(pair.batch, pair.row, pair.row + 1) for pair in pairs]
        else:
            pairs, data = [], [Slice(batch.id, 0, batch.size) for batch in batches]
            with ledger.transaction():
                for batch in batches:
                    ledger.move_batches([batch.id], batch.state, "retracted")
    forgotten_by = _forgotten_by(project, data)
    if args.json:
        changed = {"batches": [batch.id for batch in batches], "pairs": list(map(asdict, pairs))}
        print_json(changed | {"forgotten_by": forgotten_by})
        return
    for batch in batches:
        print(f"Retracted batch {batch.id} ({batch.name}).")
    _print_pairs(args, "Retracted, and kept out if delivered again", pairs)
    for track, kind in forgotten_by.items():
        knows = f"knows it until the next {kind} update" if kind else "was not trained on it"
        print(f"{_RELEASES[track]} {knows}.")
    if pairs and any(is_locked(project.state, kind) for kind in ("slow", "quick")):
        print("The update that is running may still learn it. Ask again when that has ended.")


def readmit(args: Args) -> None:
    """let refused, quarantined or retracted batches, or retracted pairs, back in"""
    from freshmt.release.pointer import TRACKS
    from freshmt.store.refusals import pardon
    from freshmt.store.retraction import readmit_pairs

    project, wanted, pairs = project_of(args), _wanted(args), []
    with project.ledger() as ledger:
        batches = [ledger.find_batch(name) for name in args.batches]
        ids = [batch.id for batch in batches]
        if wanted:
            batches, pairs = (
                [],
                _found(readmit_pairs(project, ledger, wanted, ids), "retracted pair"),
            )
        else:
            with ledger.transaction():
                for batch in batches:
                    ledger.move_batches([batch.id], batch.state, "active")
                for track in TRACKS:
                    pardon(ledger, track, ids)
    if args.json:
        print_json({"batches": [batch.id for batch in batches], "pairs": list(map(asdict, pairs))})
        return
    for batch in batches:
        print(f"Batch {batch.id} ({batch.name}) is active.")
    _print_pairs(args, "Back in training by the next slow update", pairs)


def retracted(args: Args) -> None:
    """list the pairs that were retracted singly"""
    from freshmt.store import retraction

    project = project_of(args)
    with project.ledger() as ledger:
        rows = list(map(asdict, retraction.retracted(project, ledger)))
    print_records(args, "Retracted pairs", ["batch", "row", "source", "target"], rows)


def _wanted(args: Args) -> "Wanted | None":
    from freshmt.store.normalize import normalize
    from freshmt.store.retraction import Wanted

    texts = [text for text in (args.source, args.target) if text is not None]
    if not all(map(normalize, texts)) or not (texts or args.batches):
        raise InputError("Name a BATCH, or give a pair's text with --source, --target or both.")
    return Wanted(args.source, args.target) if texts else None


def _found(pairs: list["StoredPair"], what: str) -> list["StoredPair"]:
    if not pairs:
        raise InputError(f"No {what} has that text. Give the whole segment, with its punctuation.")
    return pairs


def _print_pairs(args: Args, title: str, pairs: list["StoredPair"]) -> None:
    if pairs:
        print_records(args, title, ["batch", "source", "target"], list(map(asdict, pairs)))


def _forgotten_by(project: "Project", data: list["Slice"]) -> dict[str, str | None]:
    """For each track with a live release: slow, quick, or None if it never knew the data."""
    from freshmt.plan.forgetting import updates_to_forget
    from freshmt.release.pointer import TRACKS, live_manifest

    answer: dict[str, str | None] = {}
    for track in TRACKS:
        if live := live_manifest(project, track):
            kinds = updates_to_forget(project.settings, track, live.lineage, data)
            answer[track] = "slow" if "slow" in kinds else "quick" if kinds else None
    return answer
