"""What an unfinished run leaves: drafts to delete, and finished steps for the next run to take."""

from collections.abc import Collection, Iterable
from pathlib import Path

from freshmt.cycle.frozen import FrozenPlan
from freshmt.files import remove, write_json
from freshmt.plan.steps import Ref
from freshmt.release.handshake import SERVER_LOCK
from freshmt.release.switching import LIVE_LOCK
from freshmt.store.locks import STORE_LOCK, locked_if_free
from freshmt.store.project import Project


def want(project: Project, kind: str, cycle: Path, refs: Iterable[Ref]) -> None:
    """Keep these steps from gc, in place of those that this kind of update wanted before."""
    earlier = wanted_files(project, kind)
    if listed := sorted(refs):
        write_json(cycle / f"{kind}.wanted", listed)
    for file in earlier:
        file.unlink(missing_ok=True)


def wanted_files(project: Project, kind: str = "*") -> list[Path]:
    return list(project.cycles.glob(f"[0-9]*/{kind}.wanted"))


def sweep(project: Project, held: Collection[str]) -> None:
    """Call with the lock `gc`, so that no update starts. `held` are the caller's other locks.

    It needs no ledger, which cannot be opened while these leftovers fill the disk.
    """
    for file in wanted_files(project):
        with locked_if_free(project.state, file.stem) as free:
            if free or file.stem in held:
                FrozenPlan(file.parent).discard_scratch()
    for lock, drafts in (
        (STORE_LOCK, list(project.store.glob(".*"))),
        (LIVE_LOCK, list(project.root.glob("live/.*.draft"))),
        (SERVER_LOCK, list(project.state.glob("**/.*.draft"))),
    ):
        if drafts:
            with locked_if_free(project.state, lock) as free:
                for draft in drafts if free or lock in held else ():
                    remove(draft)
