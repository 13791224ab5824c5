"""What an unfinished run leaves: drafts to delete, and finished steps for the next run to take."""

from collections.abc import Collection, Iterable
from pathlib import Path

from freshmt.config.folder import Folder
from freshmt.corpus.project import Project
from freshmt.engines.steps import Ref
from freshmt.files import remove, write_json
from freshmt.locks import STORE_LOCK, locked_if_free
from freshmt.update.frozen import FrozenPlan
from freshmt.update.handshake import SERVER_LOCK
from freshmt.update.switching import LIVE_LOCK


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
                FrozenPlan(project, int(file.parent.name)).discard_scratch()
    for lock, drafts in (
        (STORE_LOCK, list(project.store.glob(".*"))),
        (LIVE_LOCK, list(project.root.glob("live/.*.draft"))),
        (SERVER_LOCK, list(project.state.glob("**/.*.draft"))),
    ):
        if drafts:
            with locked_if_free(project.state, lock) as free:
                for draft in drafts if free or lock in held else ():
                    remove(draft)


def remove_dangling_links(project: Folder) -> None:
    """Those of cycles, to models that are gone. A copy of the project would fail on them."""
    for stage in project.cycles.glob("*/*/"):
        for link in stage.iterdir():
            if not link.exists():
                link.unlink()
