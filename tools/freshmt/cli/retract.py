"""Commands that list post-edits, take data out, let it back, and erase it."""

import signal
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain, islice
from typing import Annotated

from cyclopts import Parameter, validators

from freshmt.cli.common import HERE, Json, Where, print_json, print_records
from freshmt.cli.progress import showing_progress
from freshmt.corpus.edits import seal_edits
from freshmt.corpus.erasure import Erasure, find_erasure
from freshmt.corpus.ledger import PENDING_ERASURE, Ledger, pardon, read_refusals
from freshmt.corpus.pairs import find_edits, parse_moment
from freshmt.corpus.retraction import (
    StoredPair,
    Wanted,
    all_pairs,
    as_pairs,
    left_out_pairs,
    readmit_pairs,
    retract_pairs,
)
from freshmt.corpus.slices import Slice
from freshmt.engines import all_engines, engine_named
from freshmt.engines.release import live_manifests
from freshmt.errors import InputError, counted
from freshmt.ops import erasure
from freshmt.text.normalize import normalize

# A table takes about a millisecond a row.
_MOST_SHOWN = 1000

_User = Annotated[str | None, Parameter(help="Only this user's post-edits.")]
_Since = Annotated[str | None, Parameter(help="Only those since this date, or time.")]
_Text = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*")
@dataclass(frozen=True)
class _Flags(Where):
    source: Annotated[str | None, Parameter(allow_leading_hyphen=True, help="Its pairs.")] = None
    target: Annotated[str | None, Parameter(allow_leading_hyphen=True, help="The same.")] = None
    edit: Annotated[
        int | None,
        Parameter(
            validator=validators.Number(gte=1, lt=2**62), help="The post-edit of this number."
        ),
    ] = None
    user: _User = None
    since: _Since = None
    as_json: Json = False


_NO_FLAGS = _Flags()
_Batches = Annotated[str, Parameter(help="Whole; or where to look for the text.")]


def retract(*batch: _Batches, flags: _Flags = _NO_FLAGS) -> None:
    """Take batches, or single pairs, out of all later updates."""
    project = flags.open()
    with project.ledger() as ledger:
        batches = list(map(ledger.find_batch, batch))
        ids = [one.id for one in batches]
        if (named := _named(ledger, flags, ids, all_pairs(project, ledger, ids))) is not None:
            undo = flags.user is not None
            any_case = flags.edit is None and not undo
            pairs = _found(retract_pairs(ledger, named, any_case=any_case, undo=undo), "pair")
            batches, data = [], [Slice(pair.batch, pair.row, pair.row + 1) for pair in pairs]
        else:
            pairs, data = [], [Slice(one.id, 0, one.size) for one in batches]
            if not all(one.sealed for one in batches):
                seal_edits(project, ledger)  # Later post-edits must not share its fate.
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


def readmit(*batch: _Batches, flags: _Flags = _NO_FLAGS) -> None:
    """Let batches back in, or pairs that were retracted or set aside.

    For a batch that is in use already, that means its pairs that were set aside.
    """
    project = flags.open()
    with project.ledger() as ledger:
        batches = list(map(ledger.find_batch, batch))
        ids, blamed = [one.id for one in batches], set(chain(*read_refusals(ledger).values()))
        out = left_out_pairs(project, ledger, ids, "retracted", "set_aside")
        if (named := _named(ledger, flags, ids, out)) is not None:
            rows = ledger.left_out("retracted", "set_aside")
            pairs = [pair for pair in named if pair.row in rows.get(pair.batch, ())]
            pairs = readmit_pairs(project, ledger, pairs)
            batches, pairs = [], _found(pairs, "retracted pair, nor any set aside,")
        else:
            in_use = [one.id for one in batches if one.state == "active" and one.id not in blamed]
            aside = left_out_pairs(project, ledger, in_use, "set_aside") if in_use else ()
            pairs = readmit_pairs(project, ledger, aside)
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
    _print_pairs("Back in, unless a newer pair replaces them", pairs)


def edits(
    *,
    containing: _Text = None,
    user: _User = None,
    since: _Since = None,
    as_json: Json = False,
    where: Where = HERE,
) -> None:
    """List the in-domain pairs, from files and from the server, with what became of each.

    Args:
        containing: Only those with this text, on either side.
    """
    moment = None if since is None else parse_moment(since)
    with where.open().ledger() as ledger:
        every = find_edits(ledger, containing=containing, user=user, since=moment)
        with closing(every):
            found = list(islice(every, None if as_json else _MOST_SHOWN + 1))[::-1]
    if as_json:
        print_json(found)
        return
    # With no comma in it, the number can be given to --edit.
    rows = [asdict(edit) | {"number": str(edit.number)} for edit in found[-_MOST_SHOWN:]]
    keys = ["number", "time", "user", "state", "source", "target"]
    print_records(False, "Post-edits", keys, rows)
    if len(found) > _MOST_SHOWN:
        print(f"These are the last {_MOST_SHOWN:,}. Narrow the search, or see all with --json.")


def erase(
    batch: str | None = None,
    /,
    *,
    source: _Text = None,
    containing: _Text = None,
    user: _User = None,
    yes: bool = False,
    where: Where = HERE,
) -> None:
    """Remove text for good: from the corpus, and from all that was built on it.

    Args:
        batch: All of this batch.
        source: The pairs with this source.
        containing: The pairs with this text anywhere.
        yes: Do it. Without this, it only shows what would go.
    """
    project, given = (
        where.open(),
        [one for one in (batch, source, containing, user) if one is not None],
    )
    with project.ledger() as ledger:
        if len(given) != 1 - bool(yes and not given and ledger.fact(PENDING_ERASURE)) or not all(
            map(normalize, given)
        ):
            raise InputError("Give one of BATCH, --source, --containing and --user.")
        batch = batch and ledger.find_batch(batch).id
        find = partial(
            find_erasure, project, batch=batch, source=source, containing=containing, user=user
        )
        if given and not _show_erasure(find(ledger), yes) and not ledger.fact(PENDING_ERASURE):
            print("Nothing to erase: the project has no such text.")
            return
    if not yes:
        print("Add --yes to erase this. Releases that may know it are then rebuilt, or deleted.")
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with showing_progress("erase") as tick:
        releases = erasure.erase(project, find if given else None, tick)
    print(" ".join(["Erased.", *(f"{release} is live." for release in releases)]))


def _show_erasure(found: Erasure, briefly: bool) -> bool:
    """Its output may go to a log, so the text is shown only beforehand."""
    units = sum(map(len, found.units.values()))
    if not briefly:
        _print_pairs("Would erase", found.pairs)
    if found.pairs or units:
        print(f"{counted(len(found.pairs), 'pair')}, and {units:,} that cleaning set aside.")
    if found.labels:
        print(f"The document, id or user of {counted(len(found.labels), 'pair')}.")
    if found.terms and not briefly:
        keys, rows = ["source", "target", "user", "file"], list(map(asdict, found.terms))
        print_records(False, "Would erase from the glossary", keys, rows)
    if found.terms:
        print(f"{counted(len(found.terms), 'entry', 'entries')} of the glossary and its history.")
    if found.work:
        print(f"The record of the effort for {counted(len(found.work), 'segment')}.")
    if named := len(found.named.entries) + len(found.named.ids):
        print(f"{counted(named, 'entry or name', 'entries or names')} of DeepL glossaries.")
    for folder in found.folders:
        print(f"The whole delivery in {folder}.")
    return any((found.pairs, units, found.labels, found.folders, found.terms, found.work, named))


def retracted(*, as_json: Json = False, where: Where = HERE) -> None:
    """List the pairs that were retracted singly."""
    project = where.open()
    with project.ledger() as ledger:
        rows = list(map(asdict, left_out_pairs(project, ledger, (), "retracted")))
    print_records(as_json, "Retracted pairs", ["batch", "row", "source", "target"], rows)


def _named(
    ledger: Ledger, flags: _Flags, batches: list[str], pairs: Iterable[StoredPair]
) -> list[StoredPair] | None:
    """What the flags name, or None if whole batches are meant. Text is sought in `pairs`."""
    texts = [text for text in (flags.source, flags.target, flags.user) if text is not None]
    by_origin = flags.edit is not None or flags.user is not None
    if not all(map(normalize, texts)) or not (texts or batches or by_origin):
        raise InputError(
            "Name a BATCH; give a pair's text with --source, --target or both; or name post-edits "
            "with --edit or --user."
        )
    if flags.since is not None and flags.user is None:
        raise InputError("--since goes with --user.")
    if not (texts or by_origin):
        return None
    if by_origin:
        since = None if flags.since is None else parse_moment(flags.since)
        below = flags.edit and flags.edit + 1
        found = find_edits(ledger, user=flags.user, since=since, below=below)
        listed = [e for e in islice(found, 1) if e.number == flags.edit] if below else [*found]
        pairs = as_pairs(e for e in reversed(listed) if not batches or e.batch in batches)
    wanted = Wanted(flags.source, flags.target)
    return [pair for pair in pairs if wanted.matches((pair.source, pair.target))]


def _found(pairs: list[StoredPair], what: str) -> list[StoredPair]:
    if not pairs:
        raise InputError(
            f"No {what} has that text or origin. Give the whole segment, with its punctuation; "
            "`freshmt edits` lists them."
        )
    return pairs


def _print_pairs(title: str, pairs: list[StoredPair]) -> None:
    if pairs:
        print_records(False, title, ["batch", "source", "target"], list(map(asdict, pairs)))
